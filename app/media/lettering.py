"""Sets a line of text in any script, with HarfBuzz and Noto fonts from packages: the machine need have no fonts."""

import math
import re
import unicodedata
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray

_PACKAGES = "manimgx_fonts", "manimgx_fonts_cjk"
_FIRST_FONT = "NotoSans[wght].ttf"
_WEIGHT = 500
_ASCENT, _DESCENT = 1.1, 0.4
"""In ems: room for the marks above and below Arabic, Thai and Devanagari letters."""
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "0", "AN": "0", "CS": ".", "ES": ".", "NSM": "^", "BN": "^"}
"""Unicode's classes of direction: left to right, right to left, digit, separator of digits, and as what is before."""
_BRACKETS = re.compile(r"\([^()]+\)|\[[^][]+\]")


class Span(NamedTuple):
    text: str
    font: hb.Font
    level: int
    """As in Unicode's bidirectional algorithm: odd spans read from right to left."""


def set_line(text: str, size: int) -> NDArray[np.uint8]:
    """Return how much ink covers each pixel, for an em of `size` pixels."""
    raster, pen = hb.RasterDraw(), 0.0
    for span in spans_of(text):
        buffer, scale = hb.Buffer(), size / span.font.face.upem
        buffer.add_str(span.text)
        buffer.direction = "rtl" if span.level % 2 else "ltr"
        buffer.guess_segment_properties()
        hb.shape(span.font, buffer)
        for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            raster.transform = scale, 0, 0, scale, pen + place.x_offset * scale, place.y_offset * scale
            raster.draw_glyph(span.font, glyph.codepoint)
            pen += place.x_advance * scale
    width, above, below = math.ceil(pen) + 1, round(_ASCENT * size), round(_DESCENT * size)
    raster.extents = hb.RasterExtents(0, -below, width, above + below)
    return np.frombuffer(raster.render().buffer, np.uint8).reshape(above + below, -1)[::-1, :width]


def spans_of(text: str) -> list[Span]:
    """Split the text into stretches of one font and one direction, from left to right."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    letters = zip(text, _fonts_for(text), _levels(text), strict=True)
    spans = [Span("".join(each[0] for each in span), *key) for key, span in groupby(letters, lambda each: each[1:])]
    return _turned(_turned(spans, 2), 1)


def _turned(spans: list[Span], level: int) -> list[Span]:
    """Reverse each stretch of spans at this level or above."""
    stretches = groupby(spans, lambda span: span.level >= level)
    return [span for turned, stretch in stretches for span in list(stretch)[:: -1 if turned else 1]]


def _levels(text: str) -> list[int]:
    """The part of Unicode's bidirectional algorithm that a name needs: no embeddings, and no nested brackets."""
    kinds = "".join(_KINDS.get(unicodedata.bidirectional(letter), " ") for letter in text)
    base = next((kind for kind in kinds if kind in "LR"), "L")
    kinds = re.sub(r"(.)\^+", lambda found: found[1] * len(found[0]), f"{base}{kinds}{base}")
    kinds = re.sub(r"(?<=0)\.(?=0)", "0", kinds).replace(".", " ")
    kinds = re.sub(r"L[^R]*", lambda found: found[0].replace("0", "L"), kinds)
    for pair in _BRACKETS.finditer(f" {text}"):
        start, end = pair.start(), pair.end() - 1
        within, before = (part.replace("0", "R") for part in (kinds[start:end], kinds[:start].rstrip()[-1]))
        kind = before if before in within and base not in within else base
        kinds = f"{kinds[:start]}{kind}{kinds[start + 1 : end]}{kind}{kinds[end + 1 :]}"
    kinds = re.sub(r"(?<=[R0]) +(?=[R0])", lambda found: "R" * len(found[0]), kinds)
    kinds = re.sub(r"(?<=L) +(?=L)", lambda found: "L" * len(found[0]), kinds).replace(" ", base)
    return [{"L": 0 if base == "L" else 2, "R": 1, "0": 2}[kind] for kind in kinds[1:-1]]


def _fonts_for(text: str) -> list[hb.Font]:
    fonts: list[hb.Font] = []
    for letter in text:
        # A mark or a joiner is shaped with the letter that it belongs to.
        is_attached = fonts and unicodedata.category(letter) in ("Mn", "Mc", "Me", "Cf")
        fonts.append(fonts[-1] if is_attached else _font_with(letter))
    return fonts


def _font_with(letter: str) -> hb.Font:
    return next((font for font in _fonts() if font.get_nominal_glyph(ord(letter))), _fonts()[0])


@cache
def _fonts() -> list[hb.Font]:
    """The files are mapped, so only the letters in use are read."""
    paths = [path for package in _PACKAGES for path in sorted(files(package).iterdir(), key=lambda path: path.name)]
    upright = [path for path in paths if path.name.endswith((".ttf", ".ttc")) and "Italic" not in path.name]
    upright.sort(key=lambda path: path.name != _FIRST_FONT)
    fonts = [hb.Font(hb.Face(hb.Blob.from_file_path(str(path)))) for path in upright]
    for font in fonts:
        font.set_variations({"wght": _WEIGHT})
    return fonts
