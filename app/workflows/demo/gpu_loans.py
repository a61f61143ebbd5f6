"""A visitor's models on ZeroGPU. Whatever the GPU cannot be had for, the CPU's models do, under their own names.

A visitor gets few calls a day, so only ObjectRelator and its describer ask for one.
"""

import threading
import time
from collections.abc import Callable, Hashable
from functools import partial

from app.errors import UserError
from app.project import Project
from app.workflows.demo.guest_models import GuestModels
from app.workflows.runtime.jobs import Jobs
from app.workflows.runtime.models import Models
from model_zoo import Match, Matcher
from model_zoo.arrays import Image, Mask
from model_zoo.describer import Describer, Description
from model_zoo.describer.phrases import to_phrase
from model_zoo.kinds import Kind
from model_zoo.registry import GPU_MATCHER, MATCHERS
from model_zoo.runtime.borrowed import Lent, Relate, Related
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.priority import Urgency, current_urgency, resting

RETRY_SECONDS = 600
_REMEMBERED = 16


class NoGpu(Exception):
    """With a message, the GPU was refused. Without, nobody came to ask for it."""


Ask = Callable[[Jobs, Relate], Related]
"""Runs a task on the GPU, or raises `NoGpu`."""


class BorrowingModels(GuestModels):
    def __init__(self, project: Project, jobs: Jobs, host: Models, lent: Lent, ask: Ask) -> None:
        super().__init__(project, jobs, host)
        self._lent, self._ask = lent, ask
        self._denial = "", -float(RETRY_SECONDS)
        self._said: dict[Hashable, Description] = {}
        self._matches: Cache[Match] = Cache(8 << 20)
        self._asking = threading.Lock()

    def refusal(self, kind: Kind[Matcher]) -> str | None:
        if kind is GPU_MATCHER:
            return None if self._lent.pair else f"This demo could not load {kind.label}."
        return super().refusal(kind)

    def matcher_in_use(self) -> tuple[str, str]:
        standby = MATCHERS.default.name
        if self.choices.matcher == standby:
            return standby, "You chose it."
        if not self._lent.pair:
            return standby, f"{GPU_MATCHER.label} could not be loaded."
        return (standby, self._denial[0]) if self._is_refused() else (GPU_MATCHER.name, "It runs on a borrowed GPU.")

    def matcher(self, name: str | None = None) -> Matcher:
        if MATCHERS.get(name or self.matcher_in_use()[0]) is not GPU_MATCHER:
            return super().matcher(name)
        if name and not self._may_relate():
            self.require(name)
            raise UserError(
                self._denial[0] if self._is_refused() else f"Here, {GPU_MATCHER.label} answers only clicks."
            )
        standby = super().matcher(MATCHERS.default.name)
        return _Relator(self, standby) if self._may_relate() else standby

    def describer(self) -> Describer:
        wanted = self.matcher_in_use()[0] == GPU_MATCHER.name and self._may_relate()
        return _Describer(self, super().describer()) if wanted else super().describer()

    def relate(self, query: Image, mask: Mask, target: Image | None, text: str | None) -> Related | None:
        """One call describes and matches, and answers the describer's job and the match with its words too."""
        # The describer's job starts while the match waits for the GPU, and would spend a call on the same words.
        with resting():
            self._asking.acquire()
        try:
            return self._relate(query, mask, target, text)
        finally:
            self._asking.release()

    def lent_name(self, index: int) -> str:
        assert self._lent.pair
        return self._lent.pair[index].name

    def _relate(self, query: Image, mask: Mask, target: Image | None, text: str | None) -> Related | None:
        selection = content_key(query), content_key(mask)
        said = self._said.get(selection)
        text = text or (to_phrase(said.sentence) if said else None)
        if target is None and said:
            return Related(said, None)
        key = partial(_key, selection, target)
        if known := self._matches.peek(key(text)):
            return Related(said, known)
        found = self._try(Relate(query, mask, target, None if target is None else text))
        if found and found.description:
            self._said = dict(list(self._said.items())[-_REMEMBERED:]) | {selection: found.description}
            text = to_phrase(found.description.sentence)
        if found and found.match:
            self._matches.put(key(text), found.match)
        return found

    def _try(self, task: Relate) -> Related | None:
        try:
            return None if self._is_refused() else self._ask(self._jobs, task)
        except NoGpu as error:
            if str(error):
                self._denial = f"The GPU was refused: {error}", time.monotonic()
            return None

    def _is_refused(self) -> bool:
        return time.monotonic() - self._denial[1] < RETRY_SECONDS

    def _may_relate(self) -> bool:
        """A long job would use up a visitor's two minutes a day at once."""
        return bool(self._lent.pair) and not self._is_refused() and current_urgency() < Urgency.BATCH


def _key(selection: Hashable, target: Image | None, text: str | None) -> Hashable:
    return selection, target is not None and content_key(target), text or None


class _Relator(Matcher):
    """For one question. Its name is that of whichever model answered."""

    uses_text = True

    def __init__(self, models: BorrowingModels, standby: Matcher) -> None:
        self._models, self._standby, self.name = models, standby, models.lent_name(0)

    def prepare(self, image: Image) -> None:
        self._standby.prepare(image)

    def _match(self, query: Image, mask: Mask, target: Image, text: str | None) -> Match:
        if (found := self._models.relate(query, mask, target, text)) and found.match:
            return found.match
        self.name = self._standby.name
        return self._standby.match(query, mask, target)


class _Describer(Describer):
    """For one question. Its name is that of whichever model answered."""

    def __init__(self, models: BorrowingModels, standby: Describer) -> None:
        self._models, self._standby, self.name = models, standby, models.lent_name(1)

    def _describe(self, image: Image, mask: Mask) -> Description:
        if (found := self._models.relate(image, mask, None, None)) and found.description:
            return found.description
        self.name = self._standby.name
        return self._standby.describe(image, mask)
