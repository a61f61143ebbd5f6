"""COCO results as answers. Their ids are those of a COCO file that this project exported."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import challenge, json_stream
from app.formats.coco import Category, Instance, Shot, read_segmentation
from app.formats.words import Findings
from app.masks.rle import Rle
from app.project import State, Take
from app.project.cases import Answer, Question
from app.workflows.annotate.matching import ALTERNATIVES
from app.workflows.exporting.selection import Selection
from app.workflows.predict.questions import Options, questions_of

Guesses = list[tuple[Rle | None, float]] | None
"""None if one of them was unusable, and may have been the best."""


def read_results(
    selection: Selection, path: Path, results: list[Any], ids: Path, findings: Findings
) -> Iterator[tuple[Take, dict[Question, Answer | None]]]:
    """A result names no query, so it answers each question about its image and object. No result means not visible.

    A question whose image the COCO file does not list was never put to the model, and gets None.
    """
    where = f"{ids}, which must be a COCO file that Crossview exported"
    shots = {
        shot.id: shot for shot in json_stream.checked(list(json_stream.items(ids, "images.item")), list[Shot], where)
    }
    listed = json_stream.checked(list(json_stream.items(ids, "categories.item")), list[Category], where)
    names = {category.id: category.name for category in listed}
    found: dict[str, dict[tuple[str, int, str | None], Guesses]] = {
        shot.take: defaultdict(list) for shot in shots.values()
    }
    for row in results:
        result = json_stream.checked(row, Instance, path)
        if (shot := shots.get(result.image_id)) is None or result.category_id not in names:
            findings.add("Results for unknown images or categories, not scored", f"image {result.image_id}")
            continue
        key = shot.view, shot.frame, result.track_id or names[result.category_id or ""]
        try:
            guess = _mask(result.segmentation, shot), challenge.read_score(row.get("score"))
            if (guesses := found[shot.take][key]) is not None:
                guesses.append(guess)
        except challenge.Unusable as fault:
            findings.add(f"{fault}, counted as wrong", shot.file_name)
            found[shot.take][key] = None
    known = {selection.identity.of_take(take): take for take in selection.takes}
    for uid in sorted(found.keys() - known.keys()):
        findings.add("Predictions for unknown takes, not scored", uid)
    if not any(found.values()):
        return
    shown = {(shot.take, shot.view, shot.frame) for shot in shots.values()}
    for uid, take in known.items():
        if uid in found:
            yield take, dict(_answers(selection, take, found[uid], shown, path.name, findings))


def _answers(
    selection: Selection, take: Take, found: dict[Any, Guesses], shown: set[Any], model: str, findings: Findings
) -> Iterator[tuple[Question, Answer | None]]:
    reader, uid = selection.reader, selection.identity.of_take(take)
    views = {view.id: view.name for view in reader.views(take.id)}
    names = {thing.id: thing.name for thing in reader.objects(take.id)}
    for question in questions_of(selection.workspace, reader, take.id, Options()):
        image, name = (views[question.target_view_id], question.target_frame), names[question.object_id]
        if (uid, *image) not in shown:
            if (label := reader.annotation(question.target)) and label.state != State.SUGGESTED:
                findings.add("Cases whose image the COCO file does not list, not scored", f"{name} in {take.name}")
            yield question, None
            continue
        by_id, by_name = (*image, str(question.object_id)), (*image, name)
        if by_id not in found and by_name in found and list(names.values()).count(name) > 1:
            findings.add("Results with no track_id for a name that several objects share, counted as wrong", name)
            continue
        guesses = found.get(by_id if by_id in found else by_name, [])
        if guesses is None:
            continue
        masks = sorted(((rle, score) for rle, score in guesses if rle), key=lambda guess: -guess[1])[:ALTERNATIVES]
        if not masks:
            findings.add("Objects with no result, read as not visible", f"{name} in {take.name}")
        score = masks[0][1] if masks else 0.0
        yield question, Answer(score > challenge.VISIBLE_ABOVE, score, masks, model)


def _mask(segmentation: Any, shot: Shot) -> Rle | None:
    try:
        rle = read_segmentation(segmentation, shot.height or 0, shot.width or 0)
    except UserError as error:
        raise challenge.Unusable("Predictions with a broken mask") from error
    if rle and shot.height and shot.width:
        challenge.require_proportions(rle, (shot.height, shot.width))
    return rle
