"""Picture files to upright sRGB pixels."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray
from PIL import ExifTags, ImageCms
from PIL.Image import DecompressionBombError, DecompressionBombWarning, Transpose
from PIL.ImageFile import ImageFile

from app.errors import UserError
from app.media import colour
from app.media.files import status_of
from model_zoo.arrays import Image
from model_zoo.runtime import process

MAX_PIXELS = 150_000_000
PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".heic", ".heif", ".avif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".ppm"}
)
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")
_TO_UPRIGHT = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}


def read_picture(path: Path) -> Image:
    """Return the picture as a viewer shows it: upright, in sRGB, and on white where it is transparent."""
    return _read(path, None, None, True)[0]


def is_picture(path: Path) -> bool:
    """Go by the name where it says so, so that a damaged picture is reported as one, and else by the content."""
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return True
    with suppress(UserError), _opened(path):
        return True
    return False


def stored_size(path: Path) -> tuple[int, int]:
    """Return the width and height in the header, before any turn. Nothing is decoded."""
    with _opened(path) as picture:
        return picture.size


def read_reduced(
    path: Path, max_side: int, white: float | None = None, tone_mapped: bool = True
) -> tuple[Image, tuple[int, int]]:
    """Return the picture at no more than `max_side`, and its full upright width and height.

    `white` is the clip's. With `tone_mapped` off, a HEIC's HDR values are left as they are stored.
    """
    pixels, size = _read(path, max_side, white, tone_mapped)
    return shrink(pixels, fitted(size, max_side)), size


def read_deep(path: Path) -> NDArray[Any] | None:
    """Return the stored values of a picture with more than 8 bits a channel. Any other is not decoded."""
    with _opened(path) as picture:
        return _deep_values(picture, path)


def is_plain(path: Path, format: str, size: tuple[int, int]) -> bool:
    """Return whether the file is upright, opaque 8-bit RGB of this format and size, which all readers see alike."""
    with suppress(UserError), _opened(path) as picture:
        stored = "JPEG" if picture.format == "MPO" else picture.format, picture.mode, picture.size
        if stored == (format, "RGB", size) and not _has_deep_colour(picture) and not picture.has_transparency_data:
            return picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
    return False


def fitted(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    """Return a width and height reduced, if need be, to `max_side`."""
    scale = min(max_side / max(size), 1)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def shrink(pixels: Image, size: tuple[int, int]) -> Image:
    # OpenCV averages areas several times faster at whole ratios, and what remains is too little to alias.
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return pixels if pixels.shape[1::-1] == size else cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def to_jpeg(pixels: Image) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def _read(path: Path, max_side: int | None, white: float | None, tone_mapped: bool) -> tuple[Image, tuple[int, int]]:
    with _opened(path) as picture:
        size = picture.size
        if max_side:
            picture.draft(None, fitted(size, max_side))
        deep = _deep_values(picture, path)
        picture.load()
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        converted: PIL.Image.Image = picture
        if deep is not None:
            converted = PIL.Image.fromarray(colour.to_8_bits(deep, white or colour.white_of([deep])))
        converted = _to_srgb(converted, picture.info.get("icc_profile"))
        if tone_mapped and (nclx := picture.info.get("nclx_profile")) and not picture.info.get("icc_profile"):
            tags = nclx["transfer_characteristics"], nclx["color_primaries"]
            if colour.needs_mapping(*tags):
                converted = PIL.Image.fromarray(colour.map_to_srgb(np.asarray(converted) * np.uint16(257), *tags))
        if orientation in _TO_UPRIGHT:
            converted = converted.transpose(_TO_UPRIGHT[orientation])
        return np.array(converted), size[::-1] if orientation in (5, 6, 7, 8) else size


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile]:
    status_of(path)
    process.for_pictures()
    try:
        with PIL.Image.open(path, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise DecompressionBombError
            yield picture
    except (DecompressionBombError, DecompressionBombWarning) as error:
        raise UserError(f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels.") from error
    except (PIL.UnidentifiedImageError, IsADirectoryError) as error:
        raise UserError(
            f"{path} is cut off, or is not a picture (JPEG, PNG, HEIC, AVIF, WebP, TIFF or BMP)."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, struct.error) as error:
        raise UserError(f"{path} is cut off or damaged, so the picture cannot be read.") from error


def _has_deep_colour(picture: ImageFile) -> bool:
    """Ask before the picture is loaded. Pillow gives such a picture the mode of 8-bit colour, and its high bytes."""
    layouts = [tile.args if isinstance(tile.args, str) else tile.args[0] for tile in picture.tile if tile.args]
    deep = picture.format in ("PNG", "TIFF") and any(";16" in layout for layout in layouts)
    return deep and picture.mode in ("RGB", "RGBA")


def _deep_values(picture: ImageFile, path: Path) -> NDArray[Any] | None:
    if picture.mode.startswith(("I", "F")):
        return np.asarray(picture)
    if not _has_deep_colour(picture):
        return None
    # Pillow names damage, and OpenCV prints it.
    picture.load()
    values = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise ValueError("OpenCV cannot decode it")
    return values[..., [2, 1, 0, 3][: values.shape[2]]]


def _to_srgb(picture: PIL.Image.Image, profile: bytes | None) -> PIL.Image.Image:
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    if picture.mode not in ("RGB", "CMYK", "L"):
        picture = picture.convert("RGB")
    if profile:
        # Like a browser, pass over a profile that is broken or meant for other channels.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if picture.mode != "RGB" or not ImageCms.getProfileDescription(source).startswith("sRGB"):
                transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), picture.mode, "RGB")
                return transform.apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")
