from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import pytest

from app.media import FrameReader, probe
from app.workflows.compare import ClipVideo
from app.workflows.runtime.progress import unwatched
from assets import __file__ as assets_file
from model_zoo.encoders import PatchEncoder, RegionEncoder
from model_zoo.imitation.encoding import video_encoder
from model_zoo.imitation.encoding.video_encoder import VideoEncoder
from model_zoo.imitation.vectors import unit

RED = 220, 20, 20


class MeanColour(PatchEncoder, RegionEncoder):
    patch, width, side = 14, 3, 224

    def __init__(self):
        self.pictures = []

    def tokens(self, images):
        return np.stack([cv2.resize(image, (1, 1 + image[::14, ::14, 0].size))[:, 0] for image in images]) + 1.0

    def embed(self, picture, inside):
        self.pictures.append(picture)
        return unit(picture.mean((0, 1), np.float32) + 1)


@dataclass
class Drawn:
    draw: object
    duration: float = 3
    path = Path("drawn")
    asked: list = field(default_factory=list)

    def frames(self, times, max_side):
        assert list(times) == sorted(times)
        self.asked.append((len(times), max_side))
        return (np.ascontiguousarray(self.draw(time)) for time in times)


def texture(width, height, seed=0):
    noise = np.random.default_rng(seed).integers(40, 256, (height // 6 + 1, width // 6 + 1, 1), np.uint8)
    return cv2.resize(noise.repeat(3, 2), (width, height), interpolation=cv2.INTER_NEAREST)


ROOM, WORLD = texture(320, 180), texture(700, 400)


def room_with(*people):
    """Each is a centre's x and y, and a height."""
    frame = ROOM.copy()
    for x, y, height in people:
        left, top, width = round(x - height / 6), round(y - height / 2), height // 3
        frame[top : top + height, left : left + width] = texture(width, height, 1) // 4 + np.uint8(RED) // 4 * 3
    return frame


def turning(time, width=320, height=180):
    left = round(60 * time)
    return WORLD[:height, left : left + width]


def encoded(video):
    networks = MeanColour()
    return VideoEncoder(networks, networks, "colours").encode(video), networks.pictures


def test_the_box_follows_a_walker_and_not_a_fidgeting_bystander():
    features, _ = encoded(
        Drawn(lambda time: room_with((60 + 40 * time, 100, 90), (290 + 4 * np.sin(9 * time), 40, 36)))
    )
    assert features.arrays["fixed"]
    for time in 0.5, 1.5, 2.5:
        left, top, right, bottom = np.multiply(features.box_at(time), (320, 180, 320, 180))
        assert left < 60 + 40 * time < right < 260
        assert top < 100 < bottom
        assert right - left == pytest.approx(bottom - top, abs=1)
    assert (features.arrays["movement"][:, 2] > 0).mean() > 0.9


def test_a_far_person_is_cropped_closer_and_read_at_a_higher_resolution():
    near, far = (Drawn(lambda time, height=height: room_with((60 + 40 * time, 90, height))) for height in (150, 45))
    (near_features, _), (far_features, crops) = encoded(near), encoded(far)
    assert np.ptp(far_features.box_at(1)[1::2]) < np.ptp(near_features.box_at(1)[1::2]) / 2
    assert max(side for _, side in far.asked) > 2 * max(side for _, side in near.asked)
    assert np.median([(crop[..., 0] > crop[..., 1].astype(int) + 80).mean() for crop in crops]) > 0.2


def test_a_moving_camera_is_cropped_to_its_middle_and_its_turn_is_measured():
    features, _ = encoded(Drawn(turning))
    assert not features.arrays["fixed"]
    assert "scenes" not in features.arrays
    assert features.box_at(1) == pytest.approx((0.22, 0, 0.78, 1), abs=0.01)
    unexplained, rightward = np.median(features.arrays["movement"], 0)[:2]
    assert rightward < -10 * unexplained


def test_a_fisheye_is_cropped_to_the_hands_but_black_bars_are_no_fisheye():
    lens = cv2.circle(np.zeros((200, 200, 1), np.uint8), (100, 100), 108, 1, -1)
    features, crops = encoded(Drawn(lambda time: turning(time, 200, 200) * lens))
    assert features.box_at(1)[1] > 0.3
    assert (crops[0].max(2) < 10).mean() < 0.03
    barred, _ = encoded(Drawn(lambda time: np.pad(turning(time), ((40, 40), (0, 0), (0, 0)))))
    assert barred.box_at(1)[1] == 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (90, 50)])
@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_video_of_any_shape_gives_numbers(shape, level):
    features, _ = encoded(Drawn(lambda _: np.full((*shape, 3), level, np.uint8), 2))
    assert all(np.isfinite(array).all() for array in features.arrays.values())
    assert 0 <= features.arrays["boxes"].min() <= features.arrays["boxes"].max() <= 1


def test_a_video_ten_times_as_long_costs_no_more_frames():
    videos = [Drawn(lambda time: turning(time % 7.3, 48, 48), duration) for duration in (181, 1800)]
    counts = [len(encoded(video)[0].rows) for video in videos]
    assert counts[0] == counts[1]
    assert videos[0].asked == videos[1].asked


@dataclass(frozen=True)
class Opening(ClipVideo):
    duration = 4


def test_real_networks_tell_a_scene_from_another_across_cameras(monkeypatch):
    monkeypatch.setattr(video_encoder, "_FEWEST_ROWS", 2)
    encoder, folder = video_encoder.load("cpu"), Path(assets_file).parent
    exo, other_exo, wrist, elsewhere = (
        encoder.encode(Opening(probe(folder / name), FrameReader(), unwatched))
        for name in ("blocks/exo1.mp4", "blocks/exo2.mp4", "blocks/wrist.mp4", "tidy_table/wrist.mp4")
    )
    assert [bool(video.arrays["fixed"]) for video in (exo, other_exo, wrist, elsewhere)] == [True, True, False, False]
    assert (exo.rows @ wrist.rows.T).mean() > (exo.rows @ elsewhere.rows.T).mean()
    assert np.linalg.norm(exo.arrays["meanings"], axis=1) == pytest.approx(1, abs=1e-3)
