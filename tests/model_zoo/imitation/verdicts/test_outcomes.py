"""The real DINOv2 on the sample in which a robot clears a table, and on the same as if it ended as it began."""

from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest

import assets
from app.media import FrameReader, probe
from app.workflows.compare import ClipVideo
from model_zoo import catalog
from model_zoo.imitation import Example, Features, Step, Timeline
from model_zoo.imitation.encoding.scenes import encode_scenes
from model_zoo.imitation.verdicts.differences import Outlines, outline_differences
from model_zoo.imitation.verdicts.wrong_steps import judge
from model_zoo.registry import PATCH_ENCODERS

ASSETS = Path(assets.__file__).parent
TISSUES = 0.76, 0.68


@pytest.fixture(scope="module")
def encoder():
    return PATCH_ENCODERS.spec(checkpoint=catalog.FRAME_ENCODER, device="cpu").load()


@pytest.fixture(scope="module")
def videos():
    with closing(FrameReader()) as reader:
        names = "imitation/demonstration.mp4", "imitation/imitation.mp4", "blocks/exo1.mp4"
        yield [ClipVideo(probe(ASSETS / name), reader, lambda done, total: None) for name in names]


@pytest.fixture(scope="module")
def table(videos, encoder):
    shown = encode_scenes(videos[0], encoder)
    tried = shown[[*range(20), 0, 0, 0, 0]]
    return [Features(9, {"rows": np.ones((9, 4)), "scenes": scenes}) for scenes in (shown, tried)]


STEPS = [Step("ok", *span, *span, 0, "step") for span in pairwise([0, 3, 6, 9])]


def judged(demonstration, imitation, examples=(), steps=STEPS):
    return judge(Timeline("test", 0, steps, [0], [0], [0]), demonstration, imitation, examples)


def with_scenes(features, scenes):
    return replace(features, arrays=features.arrays | {"scenes": scenes})


def last_frame(video):
    return next(video.frames([video.duration - 0.1], 480))


def test_the_step_that_leaves_another_state_is_wrong_and_the_evidence_shows_where(table):
    timeline = judged(*table)
    (evidence,) = (step.evidence for step in timeline.steps if step.kind == "wrong")
    assert "another state" in evidence.reason
    assert min(evidence.time, evidence.demo_time) > 8
    left, top, right, bottom = evidence.box
    assert left < TISSUES[0] < right and top < TISSUES[1] < bottom


def test_the_same_state_in_another_place_is_no_error(table):
    moved = with_scenes(table[0], np.roll(table[0].arrays["scenes"], 4, axis=2))
    assert judged(table[0], moved).error_score < 0.3


def test_both_pictures_of_one_view_show_the_same_part(table):
    shown, tried = (
        replace(table[0], arrays=table[0].arrays | {"boxes": np.tile(box, (9, 1))})
        for box in [(0.5, 0, 1, 0.5), (0.25, 0.25, 0.75, 0.75)]
    )
    assert (0.25, 0, 1, 0.75) in [step.evidence.box for step in judged(shown, tried).steps]
    assert all(step.evidence.box == step.evidence.demo_box for step in judged(shown, tried).steps)


def test_a_video_that_fades_out_is_no_error(table):
    scenes = table[0].arrays["scenes"].copy()
    scenes[-1] = scenes[-1, 0, 0]
    assert judged(table[0], with_scenes(table[0], scenes)).error_score < 0.3


def test_it_is_enough_to_end_like_a_right_example(table):
    assert judged(*table, [Example(table[1], STEPS)]).error_score < 0.3
    assert judged(*table, [Example(table[1], [*STEPS[:2], replace(STEPS[2], kind="wrong")])]).error_score > 0.5


def test_no_other_step_is_blamed_for_a_missed_one(table):
    missed = replace(STEPS[1], kind="missed", start=None, end=None, error_score=0.5)
    assert [step.kind for step in judged(*table, steps=[STEPS[0], missed, STEPS[2]]).steps] == ["ok", "missed", "ok"]


def test_another_view_is_not_checked(table):
    elsewhere = with_scenes(table[1], table[1].arrays["scenes"][..., ::-1])
    assert judged(table[0], elsewhere).error_score < 0.3


def test_the_tissues_are_outlined(videos, encoder):
    found = outline_differences(next(videos[1].frames([0], 480)), last_frame(videos[0]), encoder)
    outlines = [np.array(polygon, np.float32) for polygon in found.polygons]
    assert max(cv2.pointPolygonTest(outline, TISSUES, True) for outline in outlines) > -0.03
    assert sum(cv2.contourArea(outline) for outline in outlines) < 0.1


def test_nothing_is_outlined_for_a_shifted_dimmer_picture_or_another_room(videos, encoder):
    picture = last_frame(videos[0])
    assert outline_differences((picture[12:, 20:] * 0.8).astype(np.uint8), picture, encoder) == Outlines()
    assert outline_differences(last_frame(videos[2]), picture, encoder) == Outlines()
    assert outline_differences(picture[:1, :3], picture, encoder) == Outlines()
