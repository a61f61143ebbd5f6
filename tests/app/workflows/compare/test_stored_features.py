import io
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

from app.errors import UserError
from app.workflows.compare.stored_features import read_features

ROWS = np.arange(60, dtype=np.float32).reshape(12, 5)


def with_value(value, dtype=np.float32):
    rows = ROWS.astype(dtype)
    rows[7, 2] = value
    return rows


@pytest.mark.parametrize(
    "save",
    [
        lambda file: np.savez(file, features=ROWS, names=np.array([{}])),
        lambda file: np.savez_compressed(file, ROWS.astype(np.float16)),
        lambda file: np.save(file, np.asfortranarray(ROWS).astype(">f8")),
    ],
)
def test_features_read_the_same_however_they_were_saved(save, tmp_path):
    with (tmp_path / "a.npz").open("wb") as file:
        save(file)
    features = read_features(tmp_path / "a.npz", 2)
    assert (features.duration, features.rows.dtype) == (6, np.float32)
    assert np.array_equal(features.rows, ROWS)


@pytest.mark.parametrize(
    ("arrays", "rate", "message"),
    [
        ({"a": ROWS, "b": ROWS}, 1, "no array called 'features', only a, b"),
        ({"features": ROWS[0]}, 1, r"shape \(5,\)"),
        ({"features": ROWS[None]}, 1, r"shape \(1, 12, 5\)"),
        ({"features": ROWS.astype(object)}, 1, "type object"),
        ({"features": with_value(np.nan)}, 1, "NaN in row 7"),
        ({"features": with_value(-np.inf, np.float16)}, 1, "infinite or enormous value in row 7"),
        ({"features": with_value(1e200, np.float64)}, 1, "infinite or enormous value in row 7"),
        ({"features": ROWS[:3]}, 1, "too short"),
        ({"features": ROWS}, 30, "too short: 12 rows at a rate of 30"),
        ({"features": ROWS}, 0.001, "limit of 3 hours"),
        ({"features": ROWS}, 0, "cannot be 0"),
        ({"features": ROWS}, np.nan, "cannot be nan"),
    ],
)
def test_unusable_features_get_a_line_that_names_the_cause(arrays, rate, message, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(UserError, match=message):
        read_features(tmp_path / "a.npz", rate)


def test_a_size_past_the_limit_is_refused_by_the_header_alone(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("features.npy", "w") as member:
        npy.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 768)})
    with pytest.raises(UserError, match="past the limits"):
        read_features(tmp_path / "a.npz")


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_a_spoilt_file_is_read_or_refused(save, tmp_path):
    save(whole := io.BytesIO(), ROWS)
    random, refused = np.random.default_rng(0), 0
    for attempt in range(150):
        spoilt = bytearray(whole.getvalue())
        spoilt[at := random.integers(len(spoilt))] = random.integers(256)
        (tmp_path / "a.npz").write_bytes(spoilt if attempt % 5 else spoilt[:at])
        try:
            assert np.isfinite(read_features(tmp_path / "a.npz").rows).all()
        except UserError:
            refused += 1
    assert refused > 30
