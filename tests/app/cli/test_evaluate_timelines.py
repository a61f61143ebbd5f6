import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.errors import UserError
from app.formats import egome, savax_results
from app.workflows.evaluate.egome_files import truth_of
from model_zoo.savax import metrics

CASES = json.loads((Path(__file__).parents[2] / "model_zoo/savax/golden/metric_cases.json").read_bytes())["cases"]


def evaluate(folder, truth, results, *options):
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(json.dumps({"results": results}))
    files = ["--truth", str(folder / "truth.json"), "--predictions", str(folder / "results.json")]
    return CliRunner().invoke(cli, ["evaluate", *files, *options], catch_exceptions=False).stdout


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_both_ways_equal_the_worked_cases(tmp_path, case):
    found = json.loads(evaluate(tmp_path, case["ground_truth"], case["results"], "--json"))
    for way, expected in (("authors", case["expected"]), ("strict", case.get("expected_strict", case["expected"]))):
        for name in expected.keys() - {"ranked_hits"}:
            assert found[way][name] == pytest.approx(expected[name], abs=1e-6), (way, name)
        for tiou, curve in found[way]["precision_recall"]["precision"].items():
            assert np.mean(curve) == pytest.approx(expected["auprc_error"][tiou])
        pairs = found[way]["pairs"]
        assert np.mean([pair["tiou"] for pair in pairs]) == pytest.approx(expected["tiou"])
        assert sum(pair["covered"]["0.5"] for pair in pairs) == expected["ranked_hits"]["0.5"].count("1")

    results = savax_results.read_results(tmp_path / "results.json")
    pairs = {
        v.key: (truth_of(v), results[v.key]) for v in egome.read_labels(tmp_path / "truth.json") if v.key in results
    }
    for tiou, hits in case.get("expected_strict", case["expected"])["ranked_hits"].items():
        assert "".join(str(int(hit)) for hit in metrics.rank_steps(pairs, float(tiou)).hits) == hits


def test_the_table_labels_the_two_ways_also_for_official_labels(tmp_path):
    case = CASES[2]
    evaluate(tmp_path, case["ground_truth"], case["results"])
    truth = egome.videos_to_official(egome.read_labels(tmp_path / "truth.json"))
    lines = [" ".join(line.split()) for line in evaluate(tmp_path, truth, case["results"]).splitlines()]
    assert lines[0] == "In percent authors strict"
    assert "Mean of 0.3, 0.5 and 0.7 75.64 50.50" in lines
    assert lines[-1].endswith("1, such as C_FALSE_2_ego.")


def test_files_that_do_not_belong_together_are_refused(tmp_path):
    truth, results = CASES[0]["ground_truth"], CASES[0]["results"]
    overlapping = truth | {"A_2_ego": truth["A_2_ego"] | {"timestamps": [[0, 5], [4, 8]]}}
    for arguments, message in [
        ((truth, CASES[1]["results"]), "same split"),
        (({"results": results}, results), "truth.json is not"),
        ((truth, None), "no predicted timelines"),
        ((overlapping, results), "steps 1 and 2 overlap"),
        ((truth, results, "--checkpoint", "x"), "Give either"),
    ]:
        with pytest.raises(UserError, match=message):
            evaluate(tmp_path, *arguments)
    assert "100.00" in evaluate(tmp_path, overlapping, results, "--allow-overlaps")


def test_a_slight_overlap_is_scored_as_it_is_and_a_blank_step_not_at_all(tmp_path):
    truth = {"a_ego": {"duration": 9, "timestamps": [[0, 4.05], [4, 8], [8, 9]], "sentences": ["Go.", "Stop.", " "]}}
    scores = {"mimic_fine_score": 1, "mimic_overall_score": 1}
    results = {"a_ego": [{"timestamp": times} | scores for times in ([0, 4.05], [4, 8])]}
    found = json.loads(evaluate(tmp_path, truth, results, "--json"))
    assert [found[way]["tiou"] for way in ("authors", "strict")] == pytest.approx([1, 1])
    assert "taken as they are: 1" in " ".join(found["remarks"])
