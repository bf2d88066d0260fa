"""The page, and the label that everything from simulated raters carries."""

from dataclasses import replace
from functools import partial

import xarray as xr
from matplotlib.figure import Figure

from simfw.report.page import Plot, Section
from simfw.report.plots import RED
from simfw.report.table import Table
from simfw.runs import console
from simfw.runs.folder import RunFolder
from simfw.study.questions import TITLES
from simfw.study.responses import Responses
from simfw.texture.realism import RealismModel

from . import figures, tables
from .settings import Settings
from .statistics import LONGEST_ANSWER

SIMULATED = "Simulated raters"


def _scores(settings: Settings, results: xr.Dataset) -> Section:
    text = (
        "Each participant gives each method one score per questionnaire: its share of comparisons won, its mean "
        "rating from −2 to 2, or its mean rank. Methods that share no letter differ by Tukey's HSD at "
        f"α = {settings.alpha:g}, with the error of the repeated-measures ANOVA."
    )
    for name, part in figures.parts(results).items():
        if not part["balanced"]:
            text += f" {TITLES[name]}: the patches were not all judged equally often, so scores cover different images."
        if partly := int((part["score"].notnull().any("method") & part["score"].isnull().any("method")).sum()):
            text += f" {TITLES[name]}: the tests leave out {partly} who did not judge every method."
        if part["tukey_hsd"].isnull():
            text += f" {TITLES[name]}: there are no tests without two participants whose scores differ."
    caption = "Mean ± standard deviation over the participants, who are the grey dots, and Tukey's groups."
    plot = Plot("fig4", caption, partial(figures.scores, results))
    return Section("Scores", text, [tables.scores(results), tables.tukey(results)], [plot])


def _tests(settings: Settings, results: xr.Dataset) -> Section:
    picked = "" if settings.favourite else " The method was picked as the best, so p is multiplied by their number."
    text = (
        f"Superiority is a one-sided test of a method against the mean of the others.{picked} In paired comparison and "
        "ranking everyone hands out the same total, so expertise (lifetime scans) and specialization can show only in "
        "how they share it out: their interaction with the method. The tests speak for other participants on these "
        "images, not for other images, and are not corrected for each other. "
        "An empty cell means that the answers allow no such test."
    )
    return Section("Tests", text, [tables.table_1(results), tables.anova(results), tables.sphericity(results)])


def _scales(settings: Settings, results: xr.Dataset) -> Section:
    text = (
        "A method that is d higher on this scale wins with the odds exp(d). A ranking counts as all its pairs. "
        f"The {100 * (1 - settings.alpha):g} % intervals allow for the differences between participants."
    )
    for name, part in figures.parts(results).items():
        if name != "rating" and part["scale"].isnull().any():
            text += f" {TITLES[name]}: there is no scale, since no chain of comparisons links every two methods."
        if part["scale_smoothed"]:
            text += f" {TITLES[name]}: some methods never lost to the rest, so each pair got half a win either way."
        if part["scale_deviance"].notnull() and part["scale_df"]:
            text += f" {TITLES[name]}: the deviance is {part['scale_deviance']:.2f} on {part['scale_df']:d} df."
    if results["scale"].isnull().all():
        return Section("Scales", text)
    plot = Plot("bradley_terry", "The scales, with their intervals.", partial(figures.scales, results))
    return Section("Scales", text, [tables.scales(results)], [plot])


def _agreement(results: xr.Dataset) -> Section:
    text = (
        "Correlations are of mean scores, signed so that agreement is positive. Same preference is how often one "
        "person preferred the same of two patches in both questionnaires, ties apart; chance is 0.5."
    )
    return Section("Agreement", text, [tables.agreement(results)])


def _participants(everything: Responses, results: xr.Dataset) -> Section:
    text = (
        f"From sending a page to saving its answer counts as time spent, up to {LONGEST_ANSWER} s. Practice does not."
    )
    shown = [
        tables.time_spent(results),
        tables.background(everything, results),
        tables.participants(everything, results),
    ]
    return Section("Participants", text, shown)


def _realism(settings: Settings, results: xr.Dataset) -> Section:
    assert settings.realism is not None
    is_selected = settings.realism.features is None
    selection = " Their features are selected anew for each exemplar, without any of its patches." * is_selected
    text = (
        f"The predictors learn the {int(results['mean_rating'].count())} patches' mean ratings from their distances "
        "to their exemplars. Fitted to all patches, a linear combination of the seven features after Dai et al. has "
        f"the Pearson correlation {results['linear_fit_pearson']:.2f}, which flatters it. realism.npz holds "
        f"{settings.realism.boosting.trees} least-squares boosted trees, learnt from all patches.{selection} "
        "Leaving out one patch is the paper's validation, but the predictor has then seen that exemplar's other "
        "patches: for new images, go by leaving out one exemplar. The method's mean rating uses no feature, and is "
        "the figure to beat."
    )
    plots = [
        Plot("features", "Negative means that nearer patches were rated higher.", partial(figures.features, results)),
        Plot("predictions", "The boosted trees, on unseen patches.", partial(figures.predictions, results)),
    ]
    return Section(
        "Realism predictor", text, [tables.features(results, is_selected), tables.predictors(results)], plots
    )


def _labelled_table(table: Table) -> Table:
    rows = [[*row, "simulated"] for row in table.rows]
    return Table(table.name, f"{SIMULATED}: {table.title}", [*table.columns, "Raters"], rows)


def _labelled_plot(plot: Plot) -> Plot:
    def draw() -> Figure:
        figure = plot.draw()
        figure.suptitle(f"{SIMULATED}, not people", color=RED, weight="bold")
        return figure

    return Plot(plot.name, f"{SIMULATED}. {plot.caption}", draw)


def publish(
    settings: Settings,
    everything: Responses,
    results: xr.Dataset,
    model: RealismModel | None,
    obstacle: str,
    folder: RunFolder,
) -> None:
    title, counts = "Perceptual study", results.sizes
    rule = "Only those who finished" if settings.unfinished == "exclude" else "Only finished questionnaires"
    introduction = (
        f"{counts['participant']} of the {len(everything.participants)} participants who answered count, on "
        f"{counts['image']} images and {counts['method']} methods. {rule} count, and practice questions never do."
        + f" Excluded by name: {', '.join(settings.exclude)}."
        * bool(settings.exclude)
    )
    ordered = figures.best_first(results)
    sections = [
        _scores(settings, ordered),
        _tests(settings, ordered),
        *([_scales(settings, ordered)] if set(results["questionnaire"].values) != {"rating"} else []),
        *([_agreement(ordered)] if counts["questionnaire"] > 1 else []),
        _realism(settings, ordered) if model else Section("Realism predictor", f"There is none, since {obstacle}."),
        _participants(everything, ordered),
    ]
    if everything.simulated:
        title, introduction = f"{title}: {SIMULATED.lower()}", f"No person gave these answers. {introduction}"
        folder = replace(folder, config=f"# {SIMULATED}: no person gave these answers.\n{folder.config}")
        sections = [
            replace(one, tables=list(map(_labelled_table, one.tables)), plots=list(map(_labelled_plot, one.plots)))
            for one in sections
        ]
    folder.save_results(results.assign_attrs(simulated=everything.simulated))
    if model:
        model.save(folder.path / "realism.npz")
    console.say(introduction)
    folder.publish(title, introduction, sections, sections[0].tables[0])
