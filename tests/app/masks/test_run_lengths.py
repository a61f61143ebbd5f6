import io

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

from app.errors import UserError
from app.formats import lzstring
from app.formats.coco import read_segmentation
from app.formats.png import read_mask_rle
from app.formats.png_bits import rle_to_png
from app.masks import run_lengths
from app.masks.rle import counts_to_runs, crop_to_rle, mask_to_rle, rle_to_crop, rle_to_mask


def random_masks(count=150):
    rng = np.random.default_rng(0)
    for _ in range(count):
        mask = rng.random(rng.integers(1, 50, 2)) < rng.choice([0, 0.01, 0.5, 0.97, 1])
        yield np.pad(mask, rng.integers(0, 12, (2, 2)) * rng.integers(0, 2, (2, 2)))


def test_runs_and_crops_agree_with_pycocotools():
    for mask in random_masks():
        rle = mask_to_rle(mask)
        assert rle.counts == coco.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
        lengths = counts_to_runs(rle.counts)
        assert np.array_equal((np.arange(len(lengths)) % 2).repeat(lengths), mask.ravel("F"))
        for counts in (rle.counts, lengths.tolist()):
            assert run_lengths.checked_rle(*mask.shape, counts) == (rle, mask.any())
        assert crop_to_rle(rle_to_crop(rle), *mask.shape) == rle
        assert run_lengths.area_and_box(rle) == (mask.sum(), list(cv2.boundingRect(mask.view(np.uint8))))


def test_resampling_is_opencvs_nearest():
    rng = np.random.default_rng(1)
    for mask in random_masks():
        height, width = rng.integers(1, 90, 2).tolist()
        expected = cv2.resize(mask.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST)
        assert run_lengths.resample(mask_to_rle(mask), height, width) == mask_to_rle(expected.view(bool))


def test_each_id_of_a_map_is_encoded():
    rng = np.random.default_rng(2)
    for mask in random_masks(50):
        ids = (mask * rng.integers(0, 4, mask.shape) * 300).astype(np.uint16)
        assert run_lengths.labels_to_rles(ids) == {
            value: mask_to_rle(ids == value) for value in np.unique(ids) if value
        }


def test_png_files_hold_the_mask_for_any_reader(tmp_path):
    for mask in random_masks():
        file = rle_to_png(mask_to_rle(mask))
        assert np.array_equal(Image.open(io.BytesIO(file)), mask)
        assert np.array_equal(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED), mask * 255)
        (tmp_path / "ours.png").write_bytes(file)
        Image.fromarray(mask).save(tmp_path / "pillow.png")
        options = [cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP]
        cv2.imwrite(str(tmp_path / "filtered.png"), mask.view(np.uint8), options)
        for name in ("ours.png", "pillow.png", "filtered.png"):
            assert read_mask_rle(tmp_path / name) == (mask_to_rle(mask) if mask.any() else None)


@pytest.mark.parametrize("lengths", [[0, 0, 12], [12, 0], [3, 0, 0, 4, 5, 0], [0, 3, 0, 9], [2, 4, 3, 0, 3], [9, 3, 0]])
def test_runs_of_no_length_draw_nothing(lengths):
    rle, _ = run_lengths.checked_rle(3, 4, lengths)
    assert np.array_equal(Image.open(io.BytesIO(rle_to_png(rle))), rle_to_mask(rle))
    assert np.array_equal(rle_to_mask(rle), coco.decode(rle.to_coco()))


def test_a_one_bit_png_that_holds_too_little_or_too_much_is_refused(tmp_path):
    files = [rle_to_png(mask_to_rle(np.ones((height, 16), bool))) for height in (4, 8, 12)]
    for other in (files[0], files[2]):
        (tmp_path / "mask.png").write_bytes(files[1][:33] + other[33:])
        with pytest.raises(UserError, match="Cannot read"):
            read_mask_rle(tmp_path / "mask.png")


def test_damaged_runs_are_refused_or_are_still_a_whole_mask():
    rng, refused = np.random.default_rng(3), 0
    for mask in random_masks(400):
        counts = list(mask_to_rle(mask).counts)
        counts[rng.integers(len(counts))] = rng.choice(["", "0", "o", "O", "oooooooo", "é", " ", "1"])
        try:
            rle, _ = run_lengths.checked_rle(*mask.shape, "".join(counts))
        except UserError:
            refused += 1
        else:
            lengths = counts_to_runs(rle.counts)
            assert np.array_equal(rle_to_mask(rle).ravel("F"), (np.arange(len(lengths)) % 2).repeat(lengths))
    assert refused > 200


@pytest.mark.parametrize(
    ("segmentation", "cause"),
    [
        ({"size": [4, 4], "counts": [3, 4]}, "covers 7 pixels"),
        ({"size": [4, 4], "counts": [20, -4]}, "negative"),
        ({"size": [4, 4], "counts": [2**70]}, "too long"),
        ({"size": [4, 4], "counts": ""}, "cut off"),
        ({"size": [10**6, 10**6], "counts": "0"}, "from 1 to 256,000,000 pixels"),
        ({"size": [-4, -4], "counts": [16]}, "from 1 to"),
        ({"counts": "0"}, "size is missing"),
        ([[0, 0, 1e12, 0, 0, 1e12]], "outline"),
        ([[0, 0, None, 0, 0, 3]], "not finite"),
        ([[0, 0, 3, 0, 3]], "x and y"),
        ("mask.png", "neither"),
    ],
)
def test_a_bad_segmentation_names_its_cause(segmentation, cause):
    with pytest.raises(UserError, match=cause):
        read_segmentation(segmentation, 4, 4)


def test_lzstring_gives_what_the_javascript_library_does():
    counts = "f7:V10000000000000000000000000000000000000n7;gG00000000000lW1"
    assert lzstring.compress(counts) == "GYdgXAagjADH8MU5KYDsQG4DmBxVcANgOpRA"
    assert lzstring.decompress("GYdgXAagjADH8MU5KYDsQG4DmBxVcANgOpRA") == counts


def test_lzstring_returns_any_text_and_refuses_a_cut_one(monkeypatch):
    for text in [mask_to_rle(mask).counts for mask in random_masks()] + ["a" * length for length in range(40)]:
        packed = lzstring.compress(text)
        assert lzstring.decompress(packed) == lzstring.decompress(packed.replace("+", " ")) == text
        if len(packed) > 20:
            with pytest.raises(UserError, match="cut off"):
                lzstring.decompress(packed[: len(packed) // 2])
    monkeypatch.setattr(lzstring, "MAX_LENGTH", 1000)
    with pytest.raises(UserError, match="too long"):
        lzstring.decompress(lzstring.compress("0" * 5000))
