import json
import pickle
import subprocess
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlhost
from rlhost.command import PROGRAM

CLIFF = {
    "environment": {"type": "cliff_walking"},
    "agents": [{"type": "q_learning", "params": {"step_size": {"sweep": np.array([0.5, 1])}}}],
    "runs": 3,
    "episodes": 400,
}


def test_dataframes_match_csv_files():
    results = rlhost.run(CLIFF, out="study")
    for name in ("curves", "runs"):
        stored = pd.read_csv(f"study/{name}.csv", float_precision="round_trip")
        loaded = pd.DataFrame(getattr(results, name))
        pd.testing.assert_frame_equal(loaded, stored, check_dtype=False, check_exact=True)
    summary = pd.DataFrame(results.summary)
    assert summary["step_size"].tolist() == [0.5, 1]
    assert summary["greedy_value"].tolist() == [-13, -13]
    assert_array_equal(results.curve(summary["label"][1], "return")["episode"], np.arange(1, 401))

    pairs = pd.DataFrame(results.tables[summary["label"][1]].final.pairs)
    assert pairs.set_index(["row", "column", "action"]).loc[(3, 0, "up"), "value"] == -13
    assert results.folder == Path("study").absolute()
    assert (results.folder / "report.html").exists()
    assert rlhost.load("study").details == results.details


def test_run_without_out_leaves_no_files(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    results = pickle.loads(pickle.dumps(rlhost.run(CLIFF, settings={"runs": 2}, threads=1)))
    assert (len(results.runs), results.folder) == (4, None)
    assert list(tmp_path.iterdir()) == []


def test_paths_are_relative_to_manifest_or_working_directory(source_directory, monkeypatch):
    directory = source_directory / "manifests/machine_repair"
    from_file = rlhost.run(directory / "when_to_service.json")
    monkeypatch.chdir(directory)
    from_dict = rlhost.run(json.loads(Path("when_to_service.json").read_text()))
    assert from_dict.details == from_file.details


def test_planner_only_study_has_tables_and_no_runs():
    results = rlhost.run({"environment": {"type": "casino"}, "agents": [{"type": "auto"}]})
    assert len(results.curves) == len(results.runs) == 0
    expected = rlhost.solve("casino")
    assert results.summary["start_value"][0] == expected.start_value
    assert_array_equal(results.tables["auto"].final.states["value"], expected.table["value"])


def test_tables_of_vector_observations_have_coordinates():
    agent = {"type": "semi_gradient_sarsa"}
    results = rlhost.run({"environment": {"type": "mountain_car"}, "agents": [agent], "steps": 10})
    positions = results.tables[agent["type"]].final.states["position"]
    assert (positions.min(), positions.max()) == (-1.2, 0.6)


def test_resume_rejects_different_study(forest):
    model = rlhost.Model(*forest, layout="pymdptoolbox")
    manifest = {"environment": model, "agents": [{"type": "sarsa"}], "discount": 0.9, "steps": 9}
    complete = rlhost.run(manifest, out="study", resume=True)
    assert rlhost.run(manifest, out="study", resume=True).details == complete.details
    with pytest.raises(rlhost.InputError):
        rlhost.run(manifest, out="study", resume=True, settings={"steps": 10})
    assert rlhost.load("study").details == complete.details


def test_labels_round_trip():
    labels = ["=1+1", "-", 'a "b", c\n\n d\r#', "é", "inf", "1"]
    agents = [{"type": "sarsa", "label": label} for label in labels]
    results = rlhost.run(CLIFF | {"agents": agents, "runs": 1, "episodes": 1})
    assert results.runs["label"].tolist() == results.summary["label"].tolist() == labels


def test_model_arrays_are_stored_and_reproduce_the_study(forest):
    manifest = {
        "environment": rlhost.Model(*forest, layout="pymdptoolbox"),
        "agents": [{"type": "q_learning", "params": {"epsilon": 1, "step_size": 0.01}}],
        "discount": 0.9,
        "runs": 20,
        "steps": 50_000,
    }
    results = rlhost.run(manifest, out="forest")
    assert results.summary["optimal_value"][0] == pytest.approx(26.244)
    # At this step size a run's estimates fluctuate by about 0.1.
    learned = results.tables["q_learning"].mean.states["value"]
    assert_allclose(learned, [26.244, 29.484, 33.484], atol=0.1)
    rerun_output = subprocess.check_output(
        [PROGRAM, "run", "forest/manifest.json", "--out=b", "--json"]
    )
    assert json.loads(rerun_output) == results.details


@pytest.mark.parametrize("name", ["FrozenLake-v1", "rlhost/frozen_lake-v0"])
def test_gymnasium_step_limit_is_applied(name):
    lake = gymnasium.make(name, max_episode_steps=6)
    agent = {"type": "fixed_policy"}
    results = rlhost.run({"environment": lake, "agents": [agent], "episodes": 200})
    assert results.curve("fixed_policy", "steps")["mean"].max() == 6


def test_nonempty_directory_is_rejected_and_unchanged(forest):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    model = rlhost.Model(*forest, layout="pymdptoolbox")
    manifest = {"environment": model, "agents": [{"type": "auto"}], "discount": 0.5}
    with pytest.raises(rlhost.InputError, match="--force"):
        rlhost.run(manifest, out="mine")
    assert [file.name for file in Path("mine").iterdir()] == ["notes.txt"]
    rlhost.run(manifest, out="mine", force=True)
    assert Path("mine/notes.txt").read_text() == "keep"


def test_input_errors_have_the_command_message():
    with pytest.raises(rlhost.InputError) as caught:
        rlhost.run(CLIFF | {"agents": [{"type": "sarsaa"}]})
    assert str(caught.value) == (
        "rlhost.run: agents[0].type: unknown agent 'sarsaa'; did you mean 'sarsa'?"
    )
    with pytest.raises(rlhost.InputError, match="--threads: .* 0 not in range"):
        rlhost.run(CLIFF, threads=0)
    with pytest.raises(rlhost.InputError, match="absent.json: No such file"):
        rlhost.run("absent.json")
    with pytest.raises(rlhost.InputError, match="summary.json: No such file"):
        rlhost.load(".")


def test_agent_crash_is_isolated_from_python_and_other_jobs(get_plugin_path):
    manifest = {
        "environment": {"type": "faulty_environment"},
        "agents": [
            {"type": "faulty_agent", "params": {"fault": "crash", "call": "act"}},
            {"type": "q_learning"},
        ],
        "steps": 10,
    }
    with pytest.warns(rlhost.StudyWarning, match="crashed"):
        results = rlhost.run(manifest, plugins=[get_plugin_path("faulty")])
    assert "faulty_agent" in results.failures[0]
    with pytest.raises(KeyError, match="has no tables.*q_learning"):
        results.tables["faulty_agent"]
    assert results.curve("q_learning", "reward")["mean"].tolist() == [1] * 10


def test_frozen_format_1_results_load(source_directory):
    results = rlhost.load(source_directory / "tests/frozen/results")
    assert len(results.runs) == 3 * 30
    assert len(results.failures) == 3
    tables = results.tables["frozen_averager (seed=2)"]
    assert tables.find("checkpoint", time=3).run == 0
    cliff = rlhost.load(source_directory / "tests/frozen/cliff")
    assert cliff.tables["auto"].final.states["value"].min() == -5
