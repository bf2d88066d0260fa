import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from simfw.parameters import InputError
from simfw.study.agreement import agreement, concordance
from simfw.study.anova import mixed_anova, repeated_anova, superiority
from simfw.study.answer_table import read_csv
from simfw.study.questions import QUESTIONNAIRES, Question, schedule
from simfw.study.responses import Answer, Participant, Responses
from simfw.study.scales import bradley_terry
from simfw.study.scores import counted, tally
from simfw.study.tukey import Tukey, tukey_hsd

# Pinheiro and Bates's ergoStool: 9 people, 4 stools.
STOOLS = [
    (12, 15, 12, 10), (10, 14, 13, 12), (7, 14, 13, 9), (7, 11, 10, 9), (8, 11, 8, 7),
    (9, 11, 11, 10), (8, 12, 12, 11), (7, 11, 8, 7), (9, 13, 10, 8),
]  # fmt: skip
# Stigler's citations among Biometrika, Comm Statist, JASA and JRSS-B.
CITATIONS = np.array([[0, 730, 498, 221], [33, 0, 68, 17], [320, 813, 0, 142], [284, 276, 325, 0]])
# O'Brien and Kaiser's three phases, each averaged over its hours.
PHASES = [
    (2, 3, 3), (4, 3, 4), (6, 5, 7), (5, 3, 4), (4, 6, 4), (8, 9, 9), (5, 8, 9), (3, 5, 6),
    (4, 4, 5), (4, 7, 8), (3, 5, 6), (6, 9, 8), (6, 6, 8), (2, 5, 6), (3, 7, 7), (5, 7, 8),
]  # fmt: skip
TREATMENTS = ["control"] * 5 + ["A"] * 4 + ["B"] * 7

seeds = st.integers(0, 2**32)


def test_anova_of_the_stools():
    anova = repeated_anova(STOOLS)
    assert (anova.ss_method, anova.ss_error) == pytest.approx((81.194, 29.056), abs=5e-4)
    assert anova.method[:3] == pytest.approx((22.356, 3, 24), abs=5e-4)
    assert (anova.method.epsilon, anova.mauchly_w) == pytest.approx((0.6459, 0.1796), abs=5e-5)
    # From pingouin 0.7.
    assert (anova.p_uncorrected, anova.mauchly_p) == pytest.approx((3.934564e-07, 0.0436989), rel=2e-3)
    assert anova.method.p == pytest.approx(stats.f.sf(22.355641, 3 * 0.645921, 24 * 0.645921), rel=1e-4)
    assert anova.p_huynh_feldt == pytest.approx(stats.f.sf(22.355641, 3 * 0.848965, 24 * 0.848965), rel=1e-4)


def test_tukey_of_the_stools():
    tukey = tukey_hsd(STOOLS)
    p = tukey.p_values()
    assert (9 * tukey.standard_error**2, tukey.critical_q, tukey.hsd) == pytest.approx(
        (1.21065, 3.9013, 1.4308), abs=1e-4
    )
    assert p[[0, 0, 1, 2], [2, 3, 2, 3]] == pytest.approx([0.00137, 0.58075, 0.0182, 0.02958], abs=1e-5)
    assert max(p[0, 1], p[1, 3]) < 1e-4
    assert tukey.groups() == ["C", "A", "B", "C"]


def test_mixed_anova_of_obrien_and_kaiser():
    anova = mixed_anova(PHASES, TREATMENTS)
    assert np.array(anova)[:, :3] == pytest.approx(
        np.array([(2.914, 2, 13), (23.626, 2, 26), (5.430, 4, 26)]), abs=5e-4
    )
    # From pingouin 0.7, whose Greenhouse-Geisser ε is 0.87071. Huynh and Feldt's follows from it.
    epsilon = (14 * 2 * 0.87071 - 2) / (2 * (13 - 2 * 0.87071))
    assert (anova.group.p, anova.interaction.p, anova.interaction.epsilon) == pytest.approx(
        (0.090041, stats.f.sf(5.430, 4 * epsilon, 26 * epsilon), epsilon), abs=1e-5
    )


def test_bradley_terry_of_the_citations():
    fit = bradley_terry(CITATIONS)
    assert fit.scale - fit.scale[0] == pytest.approx([0, -2.9491, -0.4796, 0.2690], abs=5e-5)
    assert (fit.deviance, fit.df, fit.smoothed) == pytest.approx((4.293, 3, False), abs=5e-4)


def test_two_methods_have_the_log_odds_and_its_textbook_interval():
    fit = bradley_terry([[0, 30], [10, 0]])
    assert fit.scale[0] - fit.scale[1] == pytest.approx(np.log(3))
    assert fit.margin.sum() == pytest.approx(1.959964 * np.sqrt(1 / 30 + 1 / 10))


def test_real_choices_agree_with_choix(reference_data):
    path = reference_data / "paired-choices" / "ex3_tmo_cmp_data.csv"
    responses = read_csv(path)
    rows = [line.split(",") for line in path.read_text().splitlines()[1:]]
    images, methods = sorted({row[2] for row in rows}), sorted({row[3] for row in rows})
    assert (len(responses.answers), len(responses.participants), len(methods)) == (1213, 18, 7)
    pairs = [[methods.index(name) for name in (row[3:5] if row[5] == "1" else row[4:2:-1])] for row in rows]
    fit = bradley_terry(tally(responses, "paired", images, methods).wins.sum(1))
    assert fit.scale == pytest.approx(choix.ilsr_pairwise(7, pairs, tol=1e-12), abs=1e-9)


@given(seeds, st.integers(2, 9))
def test_any_wins_agree_with_choix(seed, size):
    wins = np.ceil(np.random.default_rng(seed).lognormal(1, 2, (size, size))) * (1 - np.eye(size))
    expected = choix.ilsr_pairwise_dense(wins, tol=1e-11, max_iter=10_000)
    assert bradley_terry(wins).scale == pytest.approx(expected, abs=1e-7)


def test_a_method_that_never_loses_gets_a_finite_scale_and_unlinked_ones_none():
    fit = bradley_terry([[0, 9], [0, 0]])
    assert fit.smoothed
    assert fit.scale[0] - fit.scale[1] == pytest.approx(np.log(9.5 / 0.5))
    assert np.isnan(bradley_terry(np.kron(np.eye(2), [[0, 3], [2, 0]])).scale).all()


def test_intervals_cover_the_truth_although_participants_differ():
    """Intervals that take all choices as independent do not."""
    random = np.random.default_rng(0)

    def wins(people):
        taste = np.array([0.8, 0.2, 0, -1]) + random.normal(0, 0.8, (people, 4))
        upper = np.triu(random.binomial(11, special.expit(taste[:, :, None] - taste[:, None])), 1)
        return upper + np.tril(11 - upper.swapaxes(1, 2), -1)

    truth, studies = bradley_terry(wins(100_000).sum(0)).scale, [wins(19) for _ in range(200)]
    ours, naive = (
        np.mean([abs(fit.scale - truth) < fit.margin for fit in map(bradley_terry, tables)])
        for tables in (studies, [study.sum(0) for study in studies])
    )
    assert 0.92 < ours < 0.98
    assert naive < 0.8


def random_scores(random, questionnaire, people=19, images=11, methods=4):
    if questionnaire == "paired":
        upper = np.triu(random.binomial(images, 0.5, (people, methods, methods)), 1)
        return (upper + np.tril(images - upper.swapaxes(1, 2), -1)).sum(2) / (images * (methods - 1))
    if questionnaire == "rating":
        return random.integers(-2, 3, (people, images, methods)).mean(1)
    return (1 + random.random((people, images, methods)).argsort()).mean(1)


@pytest.mark.parametrize("studies", [400, pytest.param(4000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("questionnaire", QUESTIONNAIRES)
def test_random_raters_are_rejected_one_time_in_twenty(questionnaire, studies):
    random, rejected = np.random.default_rng(1), []
    expertise = np.repeat([0, 1, 2], [8, 2, 9])  # the paper's groups
    for _ in range(studies):
        scores = random_scores(random, questionnaire)
        anova, mixed, tukey = repeated_anova(scores), mixed_anova(scores, expertise), tukey_hsd(scores)
        p = [anova.method.p, anova.p_huynh_feldt, superiority(scores)[1].p, superiority(scores, 0)[1].p]
        p += [mixed.interaction.p, *[mixed.group.p] * (questionnaire == "rating")]
        rejected.append([*np.less(p, 0.05), len(set(tukey.groups())) > 1])
    print(questionnaire, np.mean(rejected, 0))
    # Three standard errors around 4.5 to 5 %: where sphericity holds, a correction can only lower the rate.
    assert np.mean(rejected, 0) == pytest.approx(0.0475, abs=0.0025 + 3 * np.sqrt(0.05 * 0.95 / studies))


def test_the_correction_holds_the_error_rate_without_sphericity():
    random = np.random.default_rng(0)
    studies = random.normal(size=(1000, 19, 6)) * [8, 1, 1, 1, 1, 1]
    tests = list(map(repeated_anova, studies))
    assert 0.03 < np.mean([mixed_anova(study, np.arange(19) % 3).interaction.p < 0.05 for study in studies]) < 0.07
    assert np.mean([test.p_uncorrected < 0.05 for test in tests]) > 0.1
    assert 0.03 < np.mean([test.method.p < 0.05 for test in tests]) < 0.07


@given(seeds, st.integers(3, 30))
def test_two_methods_make_a_paired_t_test(seed, people):
    scores = np.random.default_rng(seed).normal(size=(people, 2))
    test = stats.ttest_rel(*scores.T)
    assert (repeated_anova(scores).method.p, superiority(scores)[1].p) == pytest.approx([test.pvalue] * 2)
    assert superiority(scores, 0)[1].p == pytest.approx(stats.ttest_rel(*scores.T, alternative="greater").pvalue)


@given(st.lists(st.integers(0, 40), min_size=2, max_size=12))
def test_methods_share_a_letter_exactly_when_they_do_not_differ(means):
    letters = Tukey(np.array(means, float), 2.0, 10, 3.25).groups()
    for a, first in zip(means, letters, strict=True):
        assert [bool(set(first) & set(second)) for second in letters] == [abs(a - b) < 6.5 for b in means]


def test_rounding_errors_are_never_tested():
    shares = random_scores(np.random.default_rng(0), "paired")
    assert np.isnan(mixed_anova(shares, np.arange(19) % 3).group.p)
    alike = np.array([[0.1, 0.7, 0.3]]) + np.arange(5)[:, None] / 7
    assert np.isnan([repeated_anova(alike).method.p, superiority(alike)[1].p, tukey_hsd(alike).hsd]).all()
    assert np.isnan(mixed_anova(STOOLS, ["same"] * 9).interaction.p)
    with pytest.raises(InputError, match="at least 2 participants"):
        repeated_anova([[1, 2, 3]])


def test_concordance_is_friedmans_statistic_rescaled():
    assert concordance(np.array(STOOLS, float)) == pytest.approx(
        stats.friedmanchisquare(*np.transpose(STOOLS)).statistic / (9 * 3)
    )


def consistent(name, merit, unfinished=()):
    """Someone who always follows ``merit``, except in practice."""
    answers = []
    for question in schedule(["x", "y"], list(merit), 0, 1):
        seen = np.array([merit[method] for method in question.methods]) * (-1 if question.practice else 1)
        ranks = stats.rankdata(-seen).astype(int)
        values = {"paired": 2 - ranks, "rating": seen, "ranking": ranks}[question.questionnaire]
        answers.append(Answer(name, question, tuple(values)))
    return Responses({name: Participant(unfinished=unfinished)}, answers)


def test_scores_of_a_consistent_participant():
    responses = counted(consistent("P", {"a": 2, "b": -1, "c": 0}))
    paired, rating, ranking = (tally(responses, name, ["x", "y"], list("abc")) for name in QUESTIONNAIRES)
    assert [one.scores[0].tolist() for one in (paired, rating, ranking)] == [[1, 0, 0.5], [2, -1, 0], [1, 3, 2]]
    assert paired.is_balanced
    assert np.array_equal(paired.wins, ranking.wins)
    assert agreement(paired, ranking) == pytest.approx((1, 1, 1, 1))
    opposite = tally(counted(consistent("P", {"a": -2, "b": 2, "c": 0})), "rating", ["x", "y"], list("abc"))
    assert agreement(opposite, ranking) == pytest.approx((-1, -1, -1, 0))


def test_an_often_met_opponent_weighs_no_more_than_another():
    meetings = [("a", "b")] * 9 + [("c", "a")]
    responses = Responses({"P": Participant()}, [Answer("P", Question("paired", "x", m), (1, 0)) for m in meetings])
    paired = tally(responses, "paired", ["x"], list("abc"))
    assert (paired.scores[0, 0], paired.is_balanced) == (0.5, False)


def test_unfinished_and_excluded_participants():
    responses = consistent("P", {"a": 2, "b": -1}, unfinished=("rating", "ranking"))
    assert counted(responses).answers == []
    kept = counted(responses, "keep_finished_parts").answers
    assert [answer.question.questionnaire for answer in kept] == ["paired"] * 2
    assert counted(responses, "keep_finished_parts", ["P"]).participants == {}
    with pytest.raises(InputError, match="no answers by 'Q'"):
        counted(responses, exclude=["Q"])
