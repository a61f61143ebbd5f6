"""What the name of a file or a folder says about its camera and its recording."""

import re
from collections.abc import Sequence

_WORN = r"ego|aria|wrist|head(?:set)?|first|fpv|pov|glasses"
_CAMERA = r"exo|cam(?:era)?|view|third|gp(?=\d\d?(?!\d))"
_FIXED = r"front|back|rear|side|top|overhead|exterior|external|fixed|static"
_CARRIED = r"hand|gripper|chest|helmet|body"
_OTHER = r"left|right|high|low|cent(?:er|re)|middle|bottom|angle|gopro|i?phone|webcam|kinect|realsense|zed"
_FILLER = r"observation|images?|videos?|frames|rgb"
_RUN_ON = rf"(?:{_CAMERA}|{_FIXED}|{_OTHER}|{_FILLER}|centric|person|point|mount(?:ed)?){{0,3}}[a-ds]?"
_HUMP = r"(?<=[a-z])(?=[A-Z])"


def _words(words: str, then: str = "") -> re.Pattern[str]:
    """Whole words only: `camLeft` and `egoview` name cameras, but `camel` and `exotic` do not."""
    return re.compile(rf"(?:(?<![A-Za-z])|{_HUMP})(?i:{words})(?:(?![A-Za-z])|{_HUMP}){then}")


_EGO_WORD = _words(rf"(?:{_WORN}){_RUN_ON}")
_CAMERA_WORD = _words(rf"(?:{_WORN}|{_CAMERA}){_RUN_ON}")
_FIXED_WORD = _words(_FIXED)
_CARRIED_WORD = _words(_CARRIED)
_FILLER_WORD = _words(_FILLER)
_HINT = _words(rf"(?:{_WORN}|{_CAMERA}){_RUN_ON}|{_FIXED}|{_CARRIED}|{_OTHER}", r"(?:[-_ ]?\d\d?(?!\d))?")
_NUMBERED_CAMERA = re.compile(r"(?i)(cam(era)?|view|exo)([-_ ]\d\d?|\d{1,3})")
# A GoPro cuts a long recording into chapters: GX010042 goes on in GX020042, and GOPR0042 in GP010042.
_CAMERA_ROLL = _words(r"(?:img|dsc[fn]?|pxl|dji|gopr|photo|vid|mvi|c|g[hxpl](?:\d\d|[a-z]{2}))[-_ ]?\d{4}")
_RECORDING = _words(
    r"(?:take|ep(?:isode)?|clip|trial|session|run|demo|seq(?:uence)?|scene|rec(?:ording)?|part|chapter|segment|attempt)"
    r"[-_ ]?\d+"
)
_SPLIT = re.compile(r"(?i)(train|val|valid|validation|test)(-dev|-challenge|_all_frames)?")


def names_ego(name: str) -> bool:
    return bool(_EGO_WORD.search(name))


def names_camera(name: str) -> bool:
    return bool(_CAMERA_WORD.search(name))


def hints_at_camera(name: str) -> bool:
    """Also true of words like `front` and `phone`, which name other things as often."""
    return bool(_HINT.search(name))


def is_only_camera(name: str) -> bool:
    """Whether the name says nothing else, as `cam_left_wrist` does not and `head massage` does."""
    return hints_at_camera(name) and not any(letter.isalpha() for letter in episode_of(name))


def opens_with_camera(name: str) -> bool:
    """True of `cam_kitchen`, a camera's folder, and not of `kitchen_cam`, which may be a take's."""
    return bool(_CAMERA_WORD.match(name))


def is_one_camera(name: str) -> bool:
    """Whether all in a folder of this name comes from one camera: `ego` and `cam2`, but not `exo` or `views`."""
    return is_only_camera(name) and (names_ego(name) or is_numbered_camera(name))


def is_numbered_camera(name: str) -> bool:
    return bool(_NUMBERED_CAMERA.fullmatch(name))


def is_camera_roll(name: str) -> bool:
    """Whether a camera gave the name, by counting what it recorded."""
    return bool(_CAMERA_ROLL.match(name))


def names_recording(name: str) -> bool:
    """Whether this is one of several that were recorded in turn, as `take2` and `GX010042` are."""
    return bool(_RECORDING.search(name) or _CAMERA_ROLL.search(name)) or names_split(name)


def recording_of(name: str) -> str:
    """Return the part of a name like `take2_ann` that counts recordings. A camera's own names are all count."""
    return name if _CAMERA_ROLL.search(name) else " ".join(_RECORDING.findall(name)).lower() or name


def names_split(name: str) -> bool:
    return bool(_SPLIT.fullmatch(name))


def camera_of(name: str) -> str:
    """Return the part of a name like `take2_cam01` that tells the camera."""
    return " ".join(_HINT.findall(name)).lower()


def episode_of(name: str) -> str:
    """Return the part of a name like `take2_cam01` that does not tell the camera."""
    return "_".join(re.findall(r"[^-_. ]+", _FILLER_WORD.sub(" ", _HINT.sub(" ", name))))


def ego_among(names: Sequence[str], folder: str = "") -> str | None:
    """Return the one that says so, or else the first that may be. Fixed cameras, or one's folder, have no ego."""
    if ego := next(filter(names_ego, names), None):
        return ego
    if is_only_camera(folder) and _is_fixed(folder):
        return None
    return next((name for name in names if not _is_fixed(name)), None)


def _is_fixed(name: str) -> bool:
    says_so = names_camera(name) or (is_only_camera(name) and bool(_FIXED_WORD.search(name)))
    return says_so and not (names_ego(name) or _CARRIED_WORD.search(name))
