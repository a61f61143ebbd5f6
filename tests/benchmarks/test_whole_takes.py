from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from benchmarks.simulated.goal import WANTED_IOU, Goal
from benchmarks.simulated.page import Page
from benchmarks.simulated.reviewer import review
from benchmarks.takes import scores, truth
from benchmarks.takes.scores import Result
from benchmarks.takes.truth import Label, Take, Where
from tests.scenes import SquareSam, square, stand_in, video_take

SHAPE = 64, 96
HERE, THERE = square(SHAPE, 4, 4, 8), square(SHAPE, 60, 30, 8)


@pytest.mark.parametrize("name", truth.NAMES)
def test_every_object_is_labelled_in_five_views_at_every_moment(name, tmp_path, monkeypatch):
    monkeypatch.setattr(truth, "draw", lambda picture, prompt: truth.inside(prompt.box, picture.shape))
    take, views = Take(tmp_path, name), ["cam01", "cam02", "cam03", "cam04"]
    picture = np.zeros((448, 796, 3), np.uint8)
    take.pictures = {(second, view): picture for second in take.moments for view in [take.ego, *views]}
    assert {where.view for where in take.labels} == {take.ego, *views}
    assert len(take.labels) >= 0.85 * 5 * len(take.moments) * len(take.objects)
    assert all(label.mask is None or label.mask.any() for label in take.labels.values())
    assert not any(where.second == take.start and where.view == take.ego for where in take.labels)


def test_wrong_objects_misses_and_flags_are_counted_apart(capsys):
    cases = [
        (Label(HERE), Result(HERE, True)),
        (Label(HERE), Result(THERE, True)),
        (Label(HERE), Result(None, False)),
        (Label(None), Result(None, False)),
        (Label(None, glimpse=HERE), Result(THERE, False)),
        (Label(None, glimpse=HERE), Result(HERE, False)),
    ]
    places = [Where(second, "thing", "ego") for second in range(len(cases))]
    labels, found = (dict(zip(places, column, strict=True)) for column in zip(*cases, strict=True))
    take = SimpleNamespace(name="take", ego="ego", labels=labels)
    scores.report(pd.DataFrame(row | {"code": "new"} for row in scores.rows(take, found)))
    assert "| take | all | new | 33.3 | 2 of 3 | 1 of 3 | 1 of 3 | 1 of 2 | 1 of 2 |" in capsys.readouterr().out


def test_a_rim_is_right_only_for_an_open_object():
    disc = square(SHAPE, 10, 10, 30)
    rim = disc & ~square(SHAPE, 12, 12, 26)
    assert Label.of(disc, is_open=True).overlap(rim) == Label.of(rim, is_open=True).overlap(disc) == 1
    assert Label.of(disc, is_open=False).overlap(rim) < scores.BAD_IOU


def test_the_forgiving_rule_allows_one_pixel_and_no_more():
    strict, forgiving = Goal(Label(HERE)), Goal(Label(HERE), forgiving=True)
    assert strict.quality(square(SHAPE, 5, 5, 8)) < WANTED_IOU <= forgiving.quality(square(SHAPE, 5, 5, 8))
    assert forgiving.quality(square(SHAPE, 6, 4, 8)) < WANTED_IOU
    assert Goal(Label(square(SHAPE, 4, 4, 2)), forgiving=True).quality(square(SHAPE, 4, 4, 1)) == 0.25


def test_a_stretch_of_stray_masks_is_hidden_at_once_on_the_contact_sheet(workspace, tmp_path, squares, monkeypatch):
    def propagate(page, object_ids, every, end):
        page.actions["propagate"] += 1
        with workspace.project.write() as writer:
            step = writer.begin_step(page.take_id, "set-up", "set-up", undoable=False)
            for view, doubtful in zip(page.views, (True, False), strict=True):
                made = Annotation(State.SUGGESTED, mask_to_rle(HERE), How.TRACKED, "m", "m", 0.9, doubtful)
                writer.put(step, [(Place(object_ids[0], view.id, frame), made) for frame in (1, 2, 3)])

    monkeypatch.setattr(Page, "propagate", propagate)
    stand_in(monkeypatch, "segmenter", SquareSam())
    labels = {Where(second, "thing", "ego"): Label(HERE) for second in (1, 3)}
    labels |= {Where(second, "thing", "exo"): Label(None) for second in (1, 3)}
    take = SimpleNamespace(name="take", start=0, given={"thing": HERE}, labels=labels, open_objects=[])
    take_id = video_take(workspace, tmp_path, ego=(4, 1), exo=(4, 1))
    effort = review(workspace, take_id, take, "Crossview", forgiving=True)
    assert +effort.causes == {"first masks": 1, "propagating": 1, "wrong object": 4, "accepting": 5}
    assert (effort.actions.total(), effort.unfinished) == (11, 0)
