"""What pre-labelling looks for, and how it tells whether a thing is one of those."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logsumexp, softmax

from app.workflows.describe.examples import Chooser, Ranking
from app.workflows.describe.vectors import Shelf
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Classifier, vocabulary
from model_zoo.describer.teaching import class_logits
from model_zoo.encoders import Floats
from model_zoo.finder import Boxes, Finder

_HAND = "human hand"
_HEAD_START = 3.0
"""Logits. A listed class is likelier to be in the footage than any one of the many other nouns."""
_BODY_MARGIN = 1.0
"""So that a class such as `left hand` is not taken for a mere body."""
_FINDERS_SAY = 1.5
"""The weight of the finder's log scores beside the classifier's logits."""
_ALIASES = 3
"""Of a class: how many of the nouns that its examples look like are searched for too."""


class Scores(NamedTuple):
    """Of N boxes, from 0 to 1."""

    hand: Floats
    thing: Floats
    """The best for any noun that can be handled."""
    classes: Floats
    """N x the list's classes."""


class Verdict(NamedTuple):
    chance: float
    """That it is one of the wanted classes or, with no list, something to handle."""
    kind: int
    """The row of the likeliest class or, with no list, noun."""
    ranking: Ranking


@dataclass(frozen=True)
class Wanted:
    finder: Finder
    classifier: Classifier
    chooser: Chooser | None
    is_wanted: np.ndarray
    """For each of the list's classes."""
    _nouns: Floats
    """The finder's rows for a hand, and then for the classifier's nouns."""
    _is_portable: np.ndarray
    _names: Floats
    _aliases: dict[int, list[int]]
    """By a class's row, rows of nouns."""

    @classmethod
    def of(cls, workspace: Workspace, chooser: Chooser | None, class_ids: Collection[int] | None) -> Self:
        finder, classifier = workspace.models.finder(), workspace.models.classifier()
        shelf = Shelf(workspace.project.cache, finder.name, "names")
        listed = chooser.classes if chooser else []
        rows = shelf.rows([_HAND, *classifier.nouns, *(each.name for each in listed)], finder.name_rows)
        nouns, names = np.split(rows, [1 + len(classifier.nouns)])
        is_wanted = np.array([class_ids is None or each.id in class_ids for each in listed], bool)
        is_portable = np.array([noun not in vocabulary.FIXTURES for noun in classifier.nouns])
        return cls(finder, classifier, chooser, is_wanted, nouns, is_portable, names, _aliases(chooser, classifier))

    def scores(self, boxes: Boxes) -> Scores:
        """A name such as `part 17` means nothing to the finder, so a class also scores for its examples' nouns."""
        of_nouns, of_classes = boxes.scores(self._nouns), boxes.scores(self._names)
        hand, of_nouns = of_nouns[:, 0], of_nouns[:, 1:]
        for row, nouns in self._aliases.items():
            of_classes[:, row] = np.maximum(of_classes[:, row], of_nouns[:, nouns].max(1))
        return Scores(hand, of_nouns[:, self._is_portable].max(1), of_classes)

    def verdict(self, look: Floats, found_as: Floats, as_anything: float) -> Verdict:
        """Take the finder's score for each of the list's classes, and its best for any noun."""
        others = self.classifier.noun_rows @ look
        if self.chooser is None:
            return Verdict(float(softmax(others)[self._is_portable].sum()), int(others.argmax()), [])
        # The other nouns are among an example's rivals too, so that a taught class also beats them.
        names = np.vstack([self.chooser.names, self.classifier.noun_rows])
        own = class_logits(look, names, self.chooser.examples)[: len(self.is_wanted)]
        weighed = own + _FINDERS_SAY * np.log(found_as + 1e-3)
        # An arm holds the object, and so shares its box and its surroundings.
        is_body = (
            self.classifier.nouns[int(others.argmax())] in vocabulary.PEOPLE and others.max() > own.max() + _BODY_MARGIN
        )
        if is_body or not self.is_wanted[weighed.argmax()]:
            return Verdict(0.0, int(weighed.argmax()), [])
        odds = logsumexp(own[self.is_wanted]) + _HEAD_START - others.max()
        odds += _FINDERS_SAY * min(np.log((found_as[self.is_wanted].max() + 1e-3) / (as_anything + 1e-3)), 0)
        return Verdict(float(expit(odds)), int(weighed.argmax()), self.chooser.ranking(weighed))


def _aliases(chooser: Chooser | None, classifier: Classifier) -> dict[int, list[int]]:
    if chooser is None:
        return {}
    looks, rows = chooser.examples
    means = {int(row): looks[rows == row].mean(0) for row in np.unique(rows)}
    return {row: np.argsort(-classifier.noun_rows @ mean)[:_ALIASES].tolist() for row, mean in means.items()}
