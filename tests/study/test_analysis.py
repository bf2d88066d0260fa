"""experiment=study_analysis"""

import csv
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf
from PIL import Image
from pydantic import ValidationError

from simfw.parameters import InputError
from simfw.runs.folder import RunFolder
from simfw.study.answer_table import to_csv
from simfw.study.background import Background
from simfw.study.simulated import simulate_study
from simfw_experiments.study_analysis import experiment as study_analysis


def analyse(folder, *overrides):
    with initialize_config_module("simfw_conf", version_base="1.3"):
        values = OmegaConf.to_container(compose("config", ["experiment=study_analysis", *overrides]))
    del values["module"], values["dry_run"]
    folder.mkdir(exist_ok=True)
    study_analysis.run(study_analysis.Settings.model_validate(values), RunFolder(folder, ""))
    return xr.load_dataset(folder / "results.zarr", engine="zarr")


def table(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def simulated(stimuli, tmp_path_factory):
    path = tmp_path_factory.mktemp("simulated") / "study.sqlite"
    with simulate_study(path, stimuli, 19) as database:
        path.with_suffix(".csv").write_bytes(to_csv(database.responses()))
    return path


def test_simulated_raters_are_analysed_and_labelled_everywhere(simulated, tmp_path):
    results = analyse(tmp_path, f"answers={simulated}", "realism=null")
    assert results.attrs["simulated"]
    assert results.favourite.values.tolist() == ["faithful"] * 3
    assert (results.anova_p.sel(effect=["method", "favourite"]) < 1e-6).all()
    assert (results.anova_df_error.sel(effect="method") == 54).all()
    assert results.anova_p.sel(effect="expertise").notnull().values.tolist() == [False, True, False]
    assert (results.agreement_patch_pearson > 0.8).all()
    assert (results.scale.sel({"questionnaire": ["paired", "ranking"], "method": "faithful"}) > 1).all()
    assert results.score.sum("method").sel(questionnaire="ranking").values == pytest.approx([10] * 19)
    ratings = [row for row in table(simulated.with_suffix(".csv")) if row["rating"]]
    mean = np.mean([int(row["rating"]) for row in ratings if row["method"] == "gritty"])
    [row] = [
        row for row in table(tmp_path / "scores.csv") if (row["Questionnaire"], row["Method"]) == ("Rating", "gritty")
    ]
    assert float(row["Mean"]) == pytest.approx(mean, abs=5e-4)
    minutes = sum(float(row["seconds"]) for row in ratings) / 19 / 60
    assert float(table(tmp_path / "time.csv")[1]["Mean"]) == pytest.approx(minutes, abs=0.05)

    assert len(files := list(tmp_path.glob("*.csv"))) == 10
    assert {row["Raters"] for file in files for row in table(file)} == {"simulated"}
    assert all("Simulated raters" in (tmp_path / name).read_text("utf-8") for name in ("report.html", "config.yaml"))
    for name in ("fig4", "bradley_terry"):
        heading = np.asarray(Image.open(tmp_path / f"{name}.png").convert("RGB"))[:50]
        assert (heading == (0xD5, 0x5E, 0)).all(-1).any()


def test_one_finished_questionnaire_of_one_participant(database, background, tmp_path):
    database.save_background(1, Background(**background))
    database.save_answers(1, 1, [((1, 0), 1000)] * 27 + [((2,), 1)] * 5)
    with pytest.raises(InputError, match="1 have begun, and unfinished=keep_finished_parts"):
        analyse(tmp_path / "run", f"answers={database.path}")
    results = analyse(tmp_path / "run", f"answers={database.path}", "unfinished=keep_finished_parts")
    assert results.questionnaire.values.tolist() == ["paired"]
    assert (results.wins.sum(), results.seconds.item()) == (24, 24 * 300)
    assert results.anova_p.isnull().all()
    page = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "no tests without two participants" in page
    assert "imulated" not in page


@pytest.mark.parametrize(
    ("suffix", "override", "message"),
    [
        (".none", "alpha=0.05", "there is no file"),
        (".sqlite", "favourite=pixel", "'pixel' is none of"),
        (".sqlite", "exclude=[P100]", "no answers by 'P100'"),
        (".sqlite", "images=folder", "holds the images"),
        (".sqlite", "realism.features=[colour]", "must be paper, select or a list"),
        (".csv", "realism.features=select", "give their folder"),
    ],
)
def test_refusals(simulated, tmp_path, suffix, override, message):
    with pytest.raises((InputError, ValidationError), match=message):
        analyse(tmp_path, f"answers={simulated.with_suffix(suffix)}", override)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_odd_names_and_unanimous_answers(tmp_path):
    rows = [f"{who},{image},$\\x$,<i>_b</i>,1" for who in "ABC" for image in "xy"]
    (tmp_path / "a.csv").write_text("\n".join(["participant,image,method,other_method,method_chosen", *rows]))
    results = analyse(tmp_path / "run", f"answers={tmp_path / 'a.csv'}")
    assert results.scale_smoothed.all()
    assert "<i>" not in (tmp_path / "run" / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_real_paired_choices(reference_data, tmp_path):
    results = analyse(tmp_path, f"answers={reference_data / 'paired-choices' / 'ex3_tmo_cmp_data.csv'}")
    assert (results.wins.sum(), results.sizes["participant"], results.balanced.item()) == (1213, 18, False)
    assert results.anova_p.sel(effect="method") < 1e-6


@pytest.mark.slow
def test_from_the_commands_to_a_scored_patch(small_folder, tmp_path):
    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", "simfw", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("study", "simulate", small_folder, "study.sqlite")
    run("study", "export", "study.sqlite", "answers.csv")
    run("experiment=study_analysis", "answers=study.sqlite", "realism.features=select", "hydra.run.dir=run")
    results = xr.load_dataset(tmp_path / "run" / "results.zarr", engine="zarr")
    from_csv = [f"answers={tmp_path / 'answers.csv'}", f"images={small_folder}", "realism.features=select"]
    xr.testing.assert_equal(analyse(tmp_path / "again", *from_csv), results)
    assert (results.predictor_pearson.sel(predictor="trees") > 0.5).all()
    assert results.feature_selected.sum() >= 4

    Image.open(small_folder / "references" / "tissue0.png").crop((0, 0, 64, 64)).save(tmp_path / "exemplar.png")
    patches = [small_folder / "candidates" / method / "tissue0.png" for method in ("faithful", "smeared")]
    good, bad = csv.DictReader(run("study", "score", "run/realism.npz", "exemplar.png", *patches).splitlines())
    assert float(good["predicted_rating"]) > float(bad["predicted_rating"]) + 1
    assert good["learnt_from"] == "simulated raters"
