import csv
import html
import io
import json
import re
from pathlib import PureWindowsPath

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask

from app.errors import UserError
from app.formats import challenge, json_limits, json_stream, names, png
from app.formats.coco import read_segmentation
from app.formats.egoexo4d import RawTake, rle_to_raw
from app.formats.timelines import steps_to_csv, steps_to_vtt
from app.masks.rle import mask_to_rle, rle_to_mask
from app.masks.run_lengths import MAX_LENGTH, checked_rle
from model_zoo.imitation import Step

quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)
shapes = array_shapes(min_dims=2, max_dims=2, max_side=20)
masks = arrays(bool, shapes)
texts = st.text(max_size=8) | st.text('"\\[]{}:,\n=<>-.', max_size=8)
scalars = st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats(-1e300, 1e300) | texts
documents = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=12)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


def streamed(value, folder):
    if isinstance(value, dict):
        return json_stream.Members((key, streamed(member, folder)) for key, member in value.items())
    if not isinstance(value, list):
        return value
    spool = json_stream.Spool(folder)
    for item in value:
        spool.append(item)
    return spool


@quick
@given(st.dictionaries(texts, documents, max_size=3), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_streamed_json_is_json(folder, document, encoding):
    json_stream.save(path := folder / "a.json", streamed(document, folder))
    assert json.loads(path.read_bytes()) == document
    path.write_text(json.dumps(document, ensure_ascii=False), encoding)
    assert json_stream.load(path) == dict(json_stream.members(path, "")) == document


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty or cut off"),
        (b'{"area": 1', "empty or cut off"),
        (b'{"area": NaN}', "no NaN or Infinity: write null"),
        (b'{"area": 1,}', "invalid object key.*near"),
        (b'{"area": 1} {}', "trailing garbage"),
        ('{"name": "thé"}'.encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_broken_json_names_its_cause(folder, content, cause):
    (folder / "a.json").write_bytes(content)
    with pytest.raises(UserError, match=f"a.json is not valid JSON: .*{cause}"):
        json_stream.load(folder / "a.json")


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ({"exo-ego": {}}, True),
        ({"team": "ours", "ego-exo": {}}, True),
        ([{"score": 1, "image_id": 1}], True),
        ({"info": {"ego-exo": 1}, "images": []}, False),
        ([{"image": "0.jpg", "anns": [{"segmentation": {}}]}], False),
        ({"note": "ego-exo", "images": []}, False),
    ],
)
def test_predictions_are_told_from_labels(folder, document, expected):
    (folder / "a.json").write_text(json.dumps(document))
    assert challenge.holds_predictions(folder / "a.json") == expected


def measures(value):
    """Return how deep it is, and the length of its longest key."""
    if not isinstance(value, dict | list):
        return 0, 0
    inner = [measures(each) for each in (value.values() if isinstance(value, dict) else value)]
    keys = [len(json.dumps(key)) - 2 for key in value] if isinstance(value, dict) else []
    return 1 + max((depth for depth, _ in inner), default=0), max([0, *keys, *(key for _, key in inner)])


@settings(quick, max_examples=100)
@given(documents, st.integers(1, 9), st.integers(0, 3), st.integers(0, 12))
def test_json_limits_are_exact_wherever_blocks_end(document, block, depth, key):
    stream = json_limits.Limited(lambda _, file=io.BytesIO(json.dumps(document).encode()): file.read(block))  # noqa: B008
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_limits, "MAX_DEPTH", depth)
        patch.setattr(json_limits, "MAX_KEY", key)
        try:
            is_within = json.loads(b"".join(iter(lambda: stream.read(1), b""))) == document
        except json_limits.PastLimit:
            is_within = False
    assert is_within == (measures(document)[0] <= depth and measures(document)[1] <= key)


def test_small_inputs_that_would_take_gigabytes_are_refused(folder):
    (folder / "deep.json").write_text("[" * 100_000 + "]" * 100_000)
    with pytest.raises(UserError, match="nested more than 64 deep"):
        json_stream.load(folder / "deep.json")
    with pytest.raises(UserError, match="side"):
        checked_rle(200_000_000, 1, [200_000_000])
    with pytest.raises(UserError, match="limit"):
        checked_rle(1, 1, "0" * MAX_LENGTH + "1")


@quick
@given(st.lists(st.lists(st.tuples(st.floats(-9, 40), st.floats(-9, 40)), min_size=3, max_size=5), max_size=20))
def test_polygons_give_the_pixels_that_pycocotools_does(polygons):
    flat = [[number for point in polygon for number in point] for polygon in polygons]
    expected = coco_mask.decode(coco_mask.frPyObjects(flat, 24, 32)).any(axis=2) if flat else np.zeros(0)
    rle = read_segmentation(flat, 24, 32)
    assert np.array_equal(rle_to_mask(rle), expected) if rle else not expected.any()


@quick
@given(masks, st.floats(0, 1), st.booleans())
def test_a_mask_survives_each_wrapping(folder, mask, score, visible):
    rle = mask_to_rle(mask)
    assert RawTake.decode(rle_to_raw(rle, None)) == (rle, mask.any(), {})
    guess = challenge.read_guess(challenge.to_entry(rle, visible, score, mask.shape))
    assert (guess.mask, guess.confidence > challenge.VISIBLE_ABOVE) == (rle, visible)
    png.write_mask(folder / "a.png", mask)
    assert png.read_mask_rle(folder / "a.png") == (rle if mask.any() else None)


@quick
@given(arrays(np.uint8, shapes, elements=st.sampled_from([0, 0, 1, 2, 77, 254, 255])))
def test_a_map_of_ids_survives(folder, labels):
    png.write_labels(folder / "a.png", labels)
    assert np.array_equal(png.read_labels(folder / "a.png"), labels)


@quick
@given(st.lists(texts | st.sampled_from(["a", "A", "a_2", "con", "é", "e\u0301", "é" * 200]), max_size=8))
def test_any_names_become_different_files_in_one_folder(given_names):
    made = names.distinct(map(names.file_name, given_names))
    assert len(set(map(names.folded, made))) == len(given_names)
    assert all(PureWindowsPath(name).name == name and name[0] != "." and len(name.encode()) < 255 for name in made)


@quick
@given(
    st.lists(st.tuples(st.floats(0, 9000), st.floats(0, 99), texts.filter(lambda text: "\0" not in text)), max_size=5)
)
def test_a_timeline_keeps_a_row_and_a_cue_for_each_step(spans):
    steps = [Step("ok", start, start + length, None, None, 0.5, text) for start, length, text in sorted(spans)]
    table = steps_to_csv(steps, [("accepted", "ann")] * len(steps)).decode("utf-8-sig")
    cues = steps_to_vtt(steps, ["accepted"] * len(steps), 10_000).decode().split("\n\n")[1:]
    for step, row, cue in zip(steps, csv.DictReader(io.StringIO(table, newline="")), cues, strict=True):
        assert row["text"] in (step.text, f"'{step.text}") and not row["text"].startswith(tuple("=+-@"))
        hours, minutes, seconds, words = re.fullmatch(r"(\d+):(\d\d):([\d.]{6}) --> \S+\n([^<>\n]*)\n?", cue).groups()
        start = 3600 * int(hours) + 60 * int(minutes) + float(seconds)
        assert start == pytest.approx(step.start, abs=1e-3) == float(row["start"])
        assert html.unescape(words) == f"ok: {' '.join(step.text.split())}".rstrip(": ")
