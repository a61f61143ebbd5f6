import gc
import threading

import cv2
import numpy as np
import psutil
import pytest
import torch
from transformers import Sam2Model, Sam2VideoInferenceSession, Sam2VideoModel

from app.media import read_picture
from model_zoo import ModelError, load_segmenter, load_tracker
from model_zoo.arrays import iou
from model_zoo.runtime.priority import Cancelled, Urgency, urgency
from model_zoo.sam.encoder import normalize
from model_zoo.tracking import cells, crops, looks, sam_track
from model_zoo.windows import Window
from tests.model_zoo.tracking.tiny import SIDE, write_tiny
from tests.scenes import CAN, OVERHEAD, square


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("sam"))


@pytest.fixture
def tiny(folder, monkeypatch):
    monkeypatch.setenv("CROSSVIEW_FLOAT32", "1")
    return load_tracker(folder, "cpu")


def noise(seed, shape=(SIDE, SIDE)):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)


def look_as_transformers_does(monkeypatch):
    """Keep every token of the whole picture, and leave each memory where it was."""
    whole = crops.Crop(Window(0, 0, SIDE, SIDE), SIDE)
    monkeypatch.setattr(cells, "FEW_TOKENS", SIDE**2)
    monkeypatch.setattr(crops, "around", lambda *_: whole)
    monkeypatch.setattr(sam_track, "without_strays", lambda seen, *_: seen)
    monkeypatch.setattr(sam_track, "could_be", lambda *_: True)
    monkeypatch.setattr(Window, "centre", property(lambda _: np.full(2, SIDE / 2)))


@pytest.mark.parametrize("corner", [0, 100])
def test_with_every_token_kept_the_logits_are_those_of_transformers(folder, tiny, monkeypatch, corner):
    look_as_transformers_does(monkeypatch)
    mask = square((SIDE, SIDE), corner, corner, 20)
    stock = Sam2VideoModel.from_pretrained(folder).eval()
    session = Sam2VideoInferenceSession(video_height=SIDE, video_width=SIDE, dtype=torch.float32)
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, torch.from_numpy(mask).float()[None, None])
    session.obj_with_new_inputs = [1]
    ours = tiny.start(noise(0), mask)
    for number in range(20):
        with torch.no_grad():
            theirs = stock(session, frame=normalize(noise(number)[None], torch.zeros(1))[0]).pred_masks[0, 0].numpy()
        if number:
            # transformers keeps its memories in bfloat16.
            np.testing.assert_allclose(ours.step(tiny.encode(noise(number))).logits, theirs, atol=0.01)


def test_cells_cover_the_grid_and_are_single_tokens_where_asked():
    random = np.random.default_rng(0)
    for _ in range(20):
        close, near = random.random((2, 16, 16)) < random.random((2, 1, 1)) / 5
        found = cells.split(close, near)
        areas = np.exp(found.log_areas).round()
        assert areas.tolist() == np.bincount(found.owners.flatten()).tolist()
        assert found.owners.flatten()[found.tokens].tolist() == list(range(len(areas)))
        assert (areas[found.owners][close] == 1).all() and (areas[found.owners][near] <= 4).all()


def test_one_pixel_of_a_large_picture_can_be_tracked_and_masks_have_its_size(tiny):
    picture = noise(0, (700, 1900))
    seen = tiny.start(picture, square(picture.shape, 1000, 300, 1)).step(tiny.encode(picture))
    assert seen.mask.shape == (700, 1900) and 0 <= seen.score <= 1


def test_a_mask_that_grows_suddenly_must_be_surer(tiny, monkeypatch):
    def step():
        return tiny.start(noise(0), square((SIDE, SIDE), 9, 9, 4)).step(tiny.encode(noise(1)))

    growth, score = step().mask.sum() / 16, step().score
    assert growth > 2
    monkeypatch.setattr(sam_track, "DOUBTFUL_BELOW", score - 0.01)
    for sudden, needed, doubtful in [(0.99, 0.01, True), (1.01, 0.01, False), (0.99, -0.005, False)]:
        monkeypatch.setattr(sam_track, "SUDDEN_GROWTH", growth * sudden)
        monkeypatch.setattr(sam_track, "DOUBTFUL_GROWN_BELOW", score + needed)
        assert step().doubtful == doubtful


def test_bad_masks_are_refused(tiny):
    with pytest.raises(ModelError, match="empty"):
        tiny.start(noise(0), np.zeros((SIDE, SIDE), bool))
    with pytest.raises(ModelError, match="9x9"):
        tiny.start(noise(0), np.ones((9, 9), bool))


def test_a_checkpoint_without_the_video_weights_is_refused(folder, tmp_path):
    Sam2Model.from_pretrained(folder).save_pretrained(tmp_path)
    with pytest.raises(ModelError):
        load_tracker(tmp_path, "cpu")


def test_neighbours_share_a_crop_that_is_encoded_once_and_not_kept_by_the_segmenter(folder, tiny, monkeypatch):
    segmenter, shape, encoded = load_segmenter(folder, "cpu"), (900, 1600), []
    batch = segmenter.encoder.batch
    monkeypatch.setattr(segmenter.encoder, "batch", lambda images, side: encoded.extend(images) or batch(images, side))
    picture = noise(0, shape)
    tracks = [tiny.start(picture, square(shape, x, 400, 40)) for x in (200, 230, 1400)]
    frame = tiny.encode(picture)
    first, second, far = (next(track.follow(frame)).crop for track in tracks)
    shared = crops.share([first, second, far])
    assert shared[0] == shared[1] and shared[2] == far and far.window.span < 400
    for _ in range(2):
        tiny.start(picture, square(shape, 700, 400, 40)).step(frame)
    assert len({image.tobytes() for image in encoded}) == len(encoded) > 0
    assert not segmenter.is_prepared(picture)


def test_cameras_in_one_batch_get_the_answers_that_each_gets_alone(tiny, monkeypatch):
    monkeypatch.setattr(looks, "CPU_BATCH", looks.GPU_BATCH)
    masks = [square((SIDE, SIDE), corner, corner, 20) for corner in (40, 48)]
    batched, alone = ([tiny.start(noise(view), mask) for view, mask in enumerate(masks)] for _ in range(2))
    frames = [tiny.encode(noise(view + 2)) for view in range(2)]
    for found, track, frame in zip(tiny.step_each(batched, frames), alone, frames, strict=True):
        expected = track.step(frame)
        assert found.window == expected.window and found.evidence == pytest.approx(expected.evidence, abs=1e-2)


def test_a_step_gives_way_and_can_be_cancelled(tiny):
    one, frame, cancelled = tiny.start(noise(0), square((SIDE, SIDE), 9, 9)), tiny.encode(noise(1)), threading.Event()
    with urgency(Urgency.BATCH, cancelled.is_set):
        one.step(frame)
        cancelled.set()
        with pytest.raises(Cancelled):
            one.step(frame)


def growth(model, pictures, mask, warm):
    """Return how many MB the process gains after `warm` frames."""
    one, sizes = model.start(next(pictures), mask), []
    for number, picture in enumerate(pictures):
        assert np.isfinite(one.step(model.encode(picture)).logits).all()
        if number == warm:
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss)
    gc.collect()
    return (psutil.Process().memory_info().rss - sizes[0]) / 1e6


@pytest.mark.parametrize("frames", [500, pytest.param(3000, marks=pytest.mark.soak)])
def test_memory_stays_flat(folder, monkeypatch, frames):
    monkeypatch.setenv("CROSSVIEW_FLOAT32", "1")
    monkeypatch.setattr(looks, "CACHED_BYTES", 1 << 20)
    # Keeping as little as each frame's memory would add 16 kB a frame.
    gained = growth(load_tracker(folder, "cpu"), map(noise, range(frames)), square((SIDE, SIDE), 9, 9), warm=100)
    assert gained < 0.008 * frames


def moved(picture, x, y):
    shift = np.float32([[1, 0, x], [0, 1, y]])
    return cv2.warpAffine(picture, shift, picture.shape[1::-1])


@pytest.fixture(scope="module")
def can():
    picture = read_picture(OVERHEAD)
    return picture, load_segmenter().click(picture, CAN[1])[0].mask


def test_real_weights_follow_a_jump_say_when_it_is_hidden_and_find_it_again(can):
    picture, mask = can
    model = load_tracker()
    one = model.start(picture, mask)
    for x, y, visible in [(15, -10, True), (330, 90, True), (-260, 0, False), (120, -120, True)]:
        seen = one.step(model.encode(moved(picture, x, y)))
        if visible:
            assert iou(seen.mask, moved(mask.view(np.uint8), x, y) > 0) > 0.8 and not seen.doubtful
        else:
            assert seen.mask is None


@pytest.mark.soak
def test_memory_stays_flat_with_real_weights(can):
    picture, mask = can
    pictures = (moved(picture, number % 60, number // 60) for number in range(3000))
    assert growth(load_tracker(), pictures, mask, warm=100) < 150
