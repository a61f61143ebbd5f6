import numpy as np
import pytest
from scipy import signal

from app.errors import UserError
from app.workflows import takes
from app.workflows.takes.sound_offsets import sync_by_sound
from tests.media_files import SOUND_RATE, write_picture, write_video


def kitchen(seed, seconds=14):
    """Knocks and tones at random times."""
    chance, sound = np.random.default_rng(seed), np.zeros(seconds * SOUND_RATE)
    time = np.arange(SOUND_RATE // 4) / SOUND_RATE
    for start in chance.integers(0, len(sound) - len(time), 2 * seconds):
        event = np.sin(2 * np.pi * chance.uniform(200, 3000) * time) + chance.normal(0, chance.uniform(), len(time))
        sound[start : start + len(time)] += event * np.exp(-time * chance.uniform(15, 60)) * chance.uniform(0.02, 0.3)
    return sound


def across_the_room(sound):
    """Quieter, duller, with echoes and hiss."""
    chance = np.random.default_rng(9)
    room = chance.normal(0, 0.05, 4000) * np.exp(-np.arange(4000) / 800)
    room[0] = 1
    heard = signal.lfilter([0.3], [1, -0.7], signal.fftconvolve(sound, room)[: len(sound)])
    return 0.3 * heard + chance.normal(0, 0.002, len(sound))


def take_with(workspace, tmp_path, *sounds):
    paths = [write_video(tmp_path / f"cam{n}.mp4", 10, fps=1, sound=sound) for n, sound in enumerate(sounds)]
    return takes.create_take(workspace, "a", paths[0], paths[1:], copy=False)


def offsets(workspace, take_id):
    return [view.offset for view in takes.describe_take(workspace, take_id).views]


def test_views_that_started_earlier_and_later_are_lined_up(workspace, tmp_path):
    sound, far = kitchen(1), across_the_room(kitchen(1))
    start = 2 * SOUND_RATE
    take_id = take_with(workspace, tmp_path, sound[start:], far[start + 19744 :], far[start - 2667 :], None)
    takes.set_offset(workspace, takes.describe_take(workspace, take_id).views[0].id, 1)
    outcomes = sync_by_sound(workspace, take_id)
    assert [outcome.applied for outcome in outcomes] == [True, True, False]
    assert "cam3.mp4 has no sound" in outcomes[2].message
    assert offsets(workspace, take_id) == pytest.approx([1, 2.234, 1 - 5 / 30, 0], abs=0.012)


@pytest.mark.parametrize("kind", ["another day", "hiss", "metronome"])
def test_weak_evidence_is_told_and_changes_nothing(workspace, tmp_path, kind):
    ticks = np.tile(kitchen(3, 1)[: SOUND_RATE // 2], 28) + np.random.default_rng(0).normal(0, 1e-3, 14 * SOUND_RATE)
    sounds = {
        "another day": (kitchen(1), kitchen(2)),
        "hiss": np.random.default_rng(0).normal(0, 0.05, (2, 10 * SOUND_RATE)),
        "metronome": (ticks, across_the_room(ticks)[30000:]),
    }[kind]
    take_id = take_with(workspace, tmp_path, *sounds)
    (outcome,) = sync_by_sound(workspace, take_id)
    assert "the evidence is weak" in outcome.message
    assert offsets(workspace, take_id) == [0, 0]


def test_it_says_why_there_is_nothing_to_compare(workspace, tmp_path):
    take_id = take_with(workspace, tmp_path, kitchen(1, 3), np.zeros(3 * SOUND_RATE))
    takes.add_exos(workspace, take_id, [write_picture(tmp_path / "a.jpg")], copy=False)
    with pytest.raises(UserError, match=r"cam1\.mp4 is silent.*a\.jpg has no sound"):
        sync_by_sound(workspace, take_id)
