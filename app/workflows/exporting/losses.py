"""Counts what a format could not hold, and says so."""

from collections import Counter

from app.formats.words import counted
from app.workflows.exporting.selection import Selection

_SAID = {
    "holes": ("mask", "Filled the holes of {}: a polygon cannot hold one. COCO's RLE and DAVIS can."),
    "pieces": ("mask", "Joined the pieces of {} by lines of no width: YOLO has one polygon for an object."),
    "overlaps": ("mask", "Gave a smaller object the pixels that it shares with {}: DAVIS has one object to a pixel."),
    "partly labelled": (
        "frame",
        "Left out {} where an object is only suggested or has no class, which a model would learn as background. "
        "To have them, finish them, or export with partly labelled frames (--partial).",
    ),
    "gaps": ("listed frame", "In {}, an object that the view has elsewhere is not labelled."),
    "smaller": ("imported mask", "Kept {} at a smaller size than the image that is listed."),
    "unsplit": ("take", "Put {} with no split under train."),
    "attributes": ("take", "Left out the attributes of {}: this format has none. COCO keeps them."),
    "crowds": ("mask", "Left out {} of crowds, which this format would teach as one object."),
}


class Losses(Counter[str]):
    def tell(self, selection: Selection) -> None:
        said = (text.format(counted(self[kind], noun)) for kind, (noun, text) in _SAID.items() if self[kind])
        selection.summary.notes += said
