"""Scores a challenge submission against a ground-truth file, with no project."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from app.errors import UserError
from app.formats import challenge, json_stream
from app.formats.egoexo4d import ProcessedTake, is_ego
from app.formats.words import Findings
from app.project.cases import Answer
from app.workflows.evaluate.scores import judge
from app.workflows.evaluate.table import size_classes

_COLUMNS = ["direction", "take", "object", "camera", "visible", "truth", "iou", "location_error", "contour_accuracy"]


def score_files(truth: Path, predictions: Path) -> tuple[pd.DataFrame, list[str]]:
    """Return the scored cases, and what was wrong with the submission. What it lacks counts as wrong."""
    takes = {
        uid: json_stream.checked(content, ProcessedTake, f"{truth}, take {uid}")
        for uid, content in json_stream.members(truth, "annotations")
    }
    if not takes:
        raise UserError(f'{truth} is not the challenge\'s ground truth: it has no takes under "annotations".')
    findings = Findings()
    rows: list[dict[str, Any]] = []
    document = challenge.load_predictions(predictions)
    for direction in challenge.directions_in(document):
        waiting = dict(takes)
        for uid, entries in challenge.read_takes(document, direction, predictions):
            if uid in waiting:
                rows += _cases(uid, waiting.pop(uid), direction, entries, findings, truth)
            else:
                findings.add("Predictions for unknown takes, not scored", uid)
        for uid, take in waiting.items():
            findings.add("Takes with no predictions, counted as wrong", uid)
            rows += _cases(uid, take, direction, {}, Findings(), truth)
    cases = pd.DataFrame(rows, columns=[*_COLUMNS, "size", "failure"])
    if cases["visible"].isna().all():
        raise UserError(" ".join([f"{predictions} has no usable prediction for {truth}.", *findings.lines()]))
    extra = {"take_id": cases["take"], "scenario": "none", "size_class": size_classes(cases["size"].astype(float))}
    return cases.assign(**extra), findings.lines()


def _cases(
    uid: str, take: ProcessedTake, direction: str, entries: dict[str, Any], findings: Findings, file: Path
) -> Iterator[dict[str, Any]]:
    for name in entries.keys() - take.masks.keys():
        findings.add("Predictions for unknown objects, not scored", f"{name} in {uid}")
    for name, cameras in take.masks.items():
        listed = take.annotated_frames.get(name)
        if listed is None and len(cameras) > 1:
            raise UserError(f"{file}, take {uid}: annotated_frames does not list {name}, so nothing can be scored.")
        sides = [camera for camera in cameras if is_ego(camera)], [camera for camera in cameras if not is_ego(camera)]
        for query, target in product(*(sides if direction == "ego-exo" else reversed(sides))):
            given = entries.get(name, {}).get(f"{query}_{target}", {})
            for frame in sorted(cameras[query].keys() & set((listed or {}).get(target, ()))):
                where = f"{name} in {uid}, {query} to {target}, frame {frame}"
                try:
                    mask = take.decode(stored)[0] if (stored := cameras[target].get(frame)) else None
                except UserError as error:
                    raise UserError(f"{file}: {where}: {error}") from error
                answer = None
                try:
                    guess = challenge.read_guess(given.get(str(frame)))
                    if mask:
                        challenge.check_scored_size(
                            guess.mask, challenge.scored_size(mask.height, mask.width), findings
                        )
                    answer = to_answer(guess, "")
                except challenge.Unusable as fault:
                    findings.add(f"{fault}, counted as wrong", where)
                about = {
                    "direction": direction,
                    "take": uid,
                    "object": name,
                    "camera": query if is_ego(target) else target,
                }
                yield about | {"visible": answer and float(answer.visible)} | judge(mask, answer)


def to_answer(guess: challenge.Guess, model: str) -> Answer:
    return Answer(guess.confidence > challenge.VISIBLE_ABOVE, guess.confidence, [guess], model)
