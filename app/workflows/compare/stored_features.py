"""Reads the features that any encoder has made of a video, from NumPy's files."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from app.errors import UserError
from app.formats.words import some_of
from app.workflows.compare import LONGEST_HOURS, SHORTEST_SECONDS
from model_zoo.imitation import Features

SUFFIXES = (".npz", ".npy")
KEY = "features"
DEFAULT_RATE = 1.0
MAX_VALUES = 100_000_000
MAX_WIDTH = 16_384
_FEWEST_ROWS = 4
_LARGEST = 1e15
"""Past this, a row's squared length is more than float32 holds."""
_DAMAGE = ValueError, EOFError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error


def is_stored(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_features(path: Path, rate: float = DEFAULT_RATE) -> Features:
    """Take rows x width, with `rate` rows a second."""
    if not 0 < rate < math.inf:
        raise UserError(f"The rate is the rows a second, and cannot be {rate:g}.")
    try:
        with _array_in(path) as file:
            # The header comes first, as a small file can unpack to any size.
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            _require_rows(path, shape, dtype, rate)
            file.seek(0)
            rows = npy.read_array(file, allow_pickle=False)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise UserError(f"{path} is damaged, or not NumPy's. Save it with numpy.savez(path, {KEY}=rows).") from error
    _require_numbers(path, rows)
    return Features(len(rows) / rate, {"rows": np.ascontiguousarray(rows, np.float32)})


@contextmanager
def _array_in(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if file.peek().startswith(npy.MAGIC_PREFIX):
            yield file
            return
        with zipfile.ZipFile(file) as archive:
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            if KEY not in members and len(members) != 1:
                held = f", only {some_of([*members])}" if members else ""
                raise UserError(f"{path} has no array called {KEY!r}{held}.")
            with archive.open(members.get(KEY) or archive.namelist()[0]) as member:
                yield member


def _require_rows(path: Path, shape: tuple[int, ...], dtype: np.dtype, rate: float) -> None:
    if dtype.kind not in "fiu":
        raise UserError(f"{path} holds values of type {dtype}, and features must be numbers. Save them as float32.")
    if len(shape) != 2 or shape[1] < 1:
        raise UserError(f"{path} has the shape {shape}, and features must be rows x width, with a row for each moment.")
    count, width = shape
    if width > MAX_WIDTH or count * width > MAX_VALUES:
        limits = f"{MAX_VALUES // 10**6} million values and a width of {MAX_WIDTH:,}"
        raise UserError(f"{path} has {count:,} rows of {width:,}, which is past the limits of {limits}.")
    lasts = f"{count:,} rows at a rate of {rate:g} a second last {count / rate:g} s"
    if count < _FEWEST_ROWS or count / rate < SHORTEST_SECONDS:
        raise UserError(f"{path} is too short: {lasts}, and it needs {_FEWEST_ROWS} rows and {SHORTEST_SECONDS} s.")
    if count / rate > LONGEST_HOURS * 3600:
        raise UserError(f"{path} is past the limit of {LONGEST_HOURS} hours: {lasts}. Is the rate right?")


def _require_numbers(path: Path, rows: np.ndarray) -> None:
    largest = np.maximum(rows.max(1).astype(float), -rows.min(1).astype(float))
    if (unusable := np.flatnonzero(~(largest < _LARGEST))).size:
        what = "NaN" if np.isnan(largest[unusable[0]]) else "an infinite or enormous value"
        raise UserError(f"{path} has {what} in row {unusable[0]:,}, counted from 0.")
