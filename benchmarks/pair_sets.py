"""Reads the labelled picture pairs in DATA/pairs/*/pairs.json."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import PIL.Image

from app.media import read_picture
from model_zoo import Hints
from model_zoo.arrays import Image, Mask


@dataclass(frozen=True)
class Side:
    picture: Path
    labels: Path

    @classmethod
    def write(cls, stem: Path, image: Image, labels: Image | dict[int, Mask]) -> Self:
        """Take each pixel's id, or each id's mask. Where masks overlap, the smaller wins."""
        if isinstance(labels, dict):
            masks, labels = labels, np.zeros(image.shape[:2], np.uint8)
            for number in sorted(masks, key=lambda number: -masks[number].sum()):
                labels[masks[number]] = number
        side = cls(stem.with_suffix(".bmp"), stem.with_suffix(".png"))
        stem.parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(image).save(side.picture)
        PIL.Image.fromarray(labels).save(side.labels)
        return side

    def image(self) -> Image:
        return read_picture(self.picture)

    def masks(self, ids: list[int]) -> list[Mask]:
        labels = np.asarray(PIL.Image.open(self.labels))
        return [labels == number for number in ids]


@dataclass(frozen=True)
class Row:
    scene: str
    direction: str
    query: Side
    target: Side
    objects: list[int]
    absent: list[int]
    hints: Hints = field(default_factory=Hints)

    @property
    def room(self) -> str:
        """Scenes that are numbered 0001, 0002 and so on, or named after cameras, share a room."""
        return re.sub(r"_(cam)?0\d+$", "", self.scene)

    def cases(self) -> Iterator[tuple[int, Mask, Mask]]:
        """Yield each object's id, its mask in the query, and its mask in the target, which is empty if it is absent."""
        ids = self.objects + self.absent
        for number, mask, truth in zip(ids, self.query.masks(ids), self.target.masks(ids), strict=True):
            if mask.any() and (number in self.absent or truth.any()):
                yield number, mask, truth

    def reversed(self) -> "Row":
        direction = {"ego2exo": "exo2ego", "exo2ego": "ego2exo"}.get(self.direction, "reversed")
        return replace(self, direction=direction, query=self.target, target=self.query, absent=[])


def read_sets(data: Path) -> Iterator[tuple[str, list[Row]]]:
    for listing in sorted(data.glob("pairs/*/pairs.json")):
        rows = []
        for row in json.loads(listing.read_bytes()):
            query, target = (
                Side(listing.parent / row[f"{side}_image"], listing.parent / row[f"{side}_labels"])
                for side in ("query", "target")
            )
            direction = row.get("direction", "as listed")
            rows.append(Row(row["scene"], direction, query, target, row["objects"], row.get("absent", [])))
        yield listing.parent.name, rows
