"""Stands between Crossview and another person's matcher, whose mistakes become errors that name it."""

import inspect
import sys
import textwrap
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image, Mask
from model_zoo.errors import ModelError
from model_zoo.matcher import Candidate, Hints, Match, Matcher
from model_zoo.runtime.priority import resting


class PluginMatcher(Matcher):
    """The plug-in gets copies of all arrays, as the originals are cached and shared."""

    def __init__(self, kind: str, model: Any, checkpoint: str | Path | None) -> None:
        details = ", ".join(str(each) for each in (getattr(model, "name", None), checkpoint) if each and each != kind)
        self.name = f"{kind} ({details})" if details else kind
        self._kind, self._model, self._lock = kind, model, threading.Lock()
        self._parameters = inspect.signature(model.match).parameters
        self.uses_text = bool(getattr(model, "uses_text", "text" in self._parameters))
        self.uses_hints = bool(getattr(model, "uses_hints", "hints" in self._parameters))
        self.parallel = bool(getattr(model, "parallel", False))

    @property
    def kind(self) -> str:
        return self._kind

    def prepare(self, image: Image) -> None:
        if self._defines("prepare"):
            with self._running():
                self._model.prepare(image.copy())

    def _match(self, query: Image, mask: Mask, target: Image, text: str | None) -> Match:
        return self._match_with(query, mask, target, text, Hints())

    def _match_with(self, query: Image, mask: Mask, target: Image, text: str | None, hints: Hints) -> Match:
        extras = {"text": text, "hints": hints}
        wanted = {key: deepcopy(value) for key, value in extras.items() if key in self._parameters}
        with self._running():
            found = self._model.match(query.copy(), mask.copy(), target.copy(), **wanted)
            if not (fault := _fault_in(found, target.shape[:2])):
                candidates = [Candidate(np.array(each.mask, order="C"), float(each.score)) for each in found.candidates]
                return Match(bool(found.visible), sorted(candidates, key=lambda each: -each.score))
        raise ModelError(f"The matcher {self.kind} returned {fault}.")

    def _heat_map(self, query: Image, mask: Mask, target: Image, text: str | None) -> NDArray[np.float32]:
        if not any(self._defines(method) for method in ("heat_map", "_heat_map")):
            return super()._heat_map(query, mask, target, text)
        with self._running():
            heat = np.array(self._model.heat_map(query.copy(), mask.copy(), target.copy()), np.float32)
        if heat.ndim != 2 or not heat.size or not ((heat >= 0) & (heat <= 1)).all():
            raise ModelError(f"The matcher {self.kind} returned a heat map that is not a grid of numbers from 0 to 1.")
        return heat

    def _defines(self, method: str) -> bool:
        return getattr(type(self._model), method, None) not in (None, getattr(Matcher, method))

    @contextmanager
    def _running(self) -> Iterator[None]:
        if not self.parallel:
            # Whoever has the lock may be giving way to this very thread.
            with resting():
                self._lock.acquire()
        try:
            with blamed_on(self.kind, "failed"):
                yield
        finally:
            if not self.parallel:
                self._lock.release()


@contextmanager
def blamed_on(name: str, what: str) -> Iterator[None]:
    """Turn whatever a plug-in raises into one line, which says where in its code that happened."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        theirs = [(frame.f_code.co_filename, line) for frame, line in frames if _is_theirs(frame.f_globals)]
        where = f" ({Path(theirs[0][0]).name}, line {theirs[0][1]})" if theirs else ""
        said = textwrap.shorten(f"{type(error).__name__}: {error}", 300)
        raise ModelError(f"The matcher {name} {what}{where}: {said}") from error


def _is_theirs(module: dict[str, Any]) -> bool:
    return str(module.get("__name__")).split(".")[0] not in {__package__, *sys.stdlib_module_names}


def _fault_in(found: object, shape: tuple[int, ...]) -> str | None:
    if not isinstance(found, Match):
        return f"{_described(found)}, not a Match"
    if not isinstance(found.visible, bool | np.bool_):
        return f"{_described(found.visible)} for `visible`, not a bool"
    if not isinstance(found.candidates, list | tuple):
        return f"{_described(found.candidates)} for `candidates`, not a list"
    if not found.candidates:
        return "no candidates. Give at least one, even when the object is not visible: its mask may be empty"
    for candidate in found.candidates:
        if not isinstance(candidate, Candidate):
            return f"{_described(candidate)} among its candidates, not a Candidate"
        mask, score = candidate.mask, candidate.score
        if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_ or mask.shape != shape:
            return f"{_described(mask)} for a mask, not a bool array of the target's shape, {shape}"
        if not isinstance(score, Real):
            return f"{_described(score)} for a score, not a float"
        if not 0 <= float(score) <= 1:
            return f"the score {score}, which is not from 0 to 1"
    return None


def _described(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} and shape {value.shape}"
    return "None" if value is None else f"a value of type {type(value).__name__}"
