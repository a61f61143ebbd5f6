"""Knows label formats by how their files start, so that labels which were not read can be named."""

import re
from pathlib import Path

_HEAD = 1 << 14
"""The bytes at a file's start in which its format is looked for."""
_NUMBER = rb"-?\d*\.?\d+(?:e-?\d+)?"


def _keys(*keys: str) -> bytes:
    return b"".join(rb'(?=.*"%s"\s*:)' % key.encode() for key in keys)


_SIGNATURES = {
    ".json": {
        "LabelMe": _keys("shapes", "points"),
        "SA-V": _keys("masklet"),
        "VISOR": _keys("video_annotations"),
        "Label Studio": _keys("result", "from_name"),
        "VIA": rb'(?=.*"(?:shape_attributes|_via_settings)"\s*:)',
        "Supervisely": _keys("geometryType"),
        "Cityscapes": _keys("objects", "polygon"),
        "Datumaro": _keys("categories", "label", "labels", "attributes"),
        "BDD100K": rb'(?=.*"(?:poly2d|box2d)"\s*:)',
        "an unknown JSON format": rb'(?=.*"(?:segmentations?|polygons?|counts|rle|bbox)"\s*:\s*[\[{"])',
    },
    ".xml": {
        "CVAT XML": rb"(?=.*<annotations>)",
        "PASCAL VOC XML": rb"(?=.*<annotation[\s>].*<object>)",
    },
    ".txt": {
        "MOTS text": rb"\s*\d+ \d+ \d+ \d+ \d+ [0-o]*[:-o]",
        "YOLO": rb"\s*\d+(?:[ \t]+%s){4}" % _NUMBER,
        "MOT text": rb"\s*\d+,-?\d+(?:, ?%s){7}" % _NUMBER,
    },
}
_INSTEAD = {
    "LabelMe": "Put each file beside its picture, or in a folder called labels beside the pictures' folder.",
    "VISOR": "Import the folder that holds both annotations and rgb_frames.",
    "YOLO": "Import the folder that holds images, labels and data.yaml.",
    "CVAT XML": "In CVAT, export them as COCO 1.0 instead.",
    "Label Studio": "In Label Studio, export them as COCO instead, or brush labels as PNG masks.",
    "VIA": "In VIA, export the annotations as COCO instead.",
    "Supervisely": "In Supervisely, export them to COCO instead.",
    "Datumaro": "Convert them to COCO with `datum convert -f coco_instances`.",
    "PASCAL VOC XML": "Convert them to COCO with `datum convert -f coco_instances`.",
    "Cityscapes": "Import its instanceIds PNG masks instead, or convert them to COCO.",
    "MOTS text": "Import MOTS's PNG masks instead, in a folder called instances, or convert them to COCO.",
}
SUFFIXES = frozenset(_SIGNATURES)


def label_format(path: Path) -> str | None:
    """Return the name of the file's format, or None if it does not look like labels."""
    with path.open("rb") as file:
        # The marks looked for are ASCII, so this much makes UTF-16 and UTF-8 alike.
        head = file.read(_HEAD).lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    signatures = _SIGNATURES.get(path.suffix.lower(), {})
    return next((name for name, signature in signatures.items() if re.match(signature, head, re.DOTALL)), None)


def instead_of(format: str) -> str:
    """Say how labels in a format that was not read can be brought in."""
    return _INSTEAD.get(format, "Convert them to COCO or to PNG masks.")
