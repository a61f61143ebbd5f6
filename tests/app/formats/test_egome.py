import json
import random

import pytest

from app.errors import UserError
from app.formats import egome, savax_results
from app.formats.egome import Video
from model_zoo.savax.records import Guess, Prediction, TrueStep
from tests.datasets import captions

TEXTS = ["", "Fold it.", "F: literally", "T: too", "C: unknown", "<b>é</b> =1+1", "切る"]


def saved(tmp_path, document, encoding="utf-8"):
    path = tmp_path / "labels.json"
    path.write_text(json.dumps(document, ensure_ascii=False), encoding=encoding)
    return path


def official(*times, **fields):
    steps = [{"Step timestamp": each, "Step discription": "Go."} for each in times]
    return {"annotations": {"a_ego.mp4": {"View": "EGO", "Duration": 9, "Fine-level": steps} | fields}}


@pytest.mark.parametrize("write", [egome.videos_to_official, captions])
@pytest.mark.parametrize("seed", range(8))
def test_labels_come_back_as_they_were_written(tmp_path, write, seed):
    rng = random.Random(seed)

    def video(view):
        times = sorted(rng.uniform(0, 60) for _ in range(2 * rng.randint(1, 6)))
        spans = zip(times[::2], times[1::2], strict=True)
        steps = tuple(TrueStep(*span, rng.choice(TEXTS), rng.random() < 0.4) for span in spans)
        return Video(f"v1.2_FALSE_{view}", view, 60.5, steps, {"Split": "val", "Scene": "lab"}, ".MOV")

    videos = [video("exo"), video("ego")]
    path = saved(tmp_path, write(videos), rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    assert egome.is_labels(path)
    assert egome.pair_up(egome.read_labels(path)) == [tuple(videos)]


def test_steps_go_by_their_order_and_oddities_are_listed(tmp_path):
    steps = [
        {"Step order": 2, "Step timestamp": [4, 12], "Step discription": " C: Stir. "},
        {"Step order": 1, "Step timestamp": [0, 4], "Step discription": "F:Pour."},
    ]
    document = official(**{"Fine-level": steps})
    document["annotations"]["b_false_ego"] = official([0, 1])["annotations"]["a_ego.mp4"]
    videos = egome.read_labels(saved(tmp_path, document))
    assert videos[0].steps == (TrueStep(0, 4, "Pour.", True), TrueStep(4, 12, "C: Stir."))
    assert egome.remarks(videos) == [
        "Videos with no partner, left out: 2, such as a_ego.",
        "FALSE videos with no F: step: 1, such as b_false_ego.",
        "Videos with an F: step but no FALSE in the name: 1, such as a_ego.",
        "Videos with an unknown prefix (C:), read as correct: 1, such as a_ego.",
        "Videos with a step past their end: 1, such as a_ego.",
    ]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (official([0, 2], [5, 3]), r"video a_ego.mp4: step 2 has reversed times, from 5 s to 3 s"),
        (official([4, 6], [7, 8], [0, 5]), r"steps 3 and 1 overlap. One ends at 5 s, and the other starts at 4 s"),
        ({"a": {"duration": 9, "timestamps": [[0, 5], [4, 6]], "sentences": ["a", "b"]}}, "steps 1 and 2 overlap"),
        ({"a": {"duration": 9, "timestamps": [[0, 5]], "sentences": []}}, "1 timestamps and 0 sentences"),
        (official([-1, 2]), "Step timestamp/0 is -1"),
        (official([0, 2], Duration=0), "Duration is 0"),
        (official([0, 2], View="top"), "View is 'top'"),
        ({"annotations": []}, "annotations"),
        ({}, "lists no video"),
    ],
)
def test_bad_labels_get_a_clear_message(tmp_path, document, message):
    with pytest.raises(UserError, match=message):
        egome.read_labels(saved(tmp_path, document))


def test_only_a_failed_imitation_has_false_in_its_name():
    for name in ("plain", "a False start"):
        for failed in (False, True):
            assert Video(f"{egome.pair_id(name, failed)}_ego", "ego", 1, ()).failed == failed


def test_results_come_back_and_bad_ones_are_refused(tmp_path):
    predictions = {"a_ego": Prediction(0.75, (Guess(0, 5, 0.25, "pour.", 0.5), Guess(4, 6, 1))), "b": Prediction(0, ())}
    document = savax_results.predictions_to_results(predictions)
    first = document["results"]["a_ego"][0]
    assert (first["mimic_fine_score"], first["mimic_overall_score"]) == (0.75, 0.25)
    assert savax_results.read_results(saved(tmp_path, document)) == predictions
    for change, message in [
        ({"timestamp": [5, 1]}, "reversed times"),
        ({"mimic_fine_score": 3}, "mimic_fine_score is 3"),
        ({"pred_event_count": 1}, "all the candidates"),
    ]:
        document["results"]["a_ego"][0] = first | change
        with pytest.raises(UserError, match=message):
            savax_results.read_results(saved(tmp_path, document))
