"""Writes the official form."""

import re
from collections.abc import Iterable
from typing import Any

from app.formats.egome.videos import Video, View
from model_zoo.savax.records import TrueStep


def pair_id(name: str, failed: bool) -> str:
    """Return a name that has FALSE in it if and only if the imitation failed: the format has no other mark."""
    if failed:
        return name if "FALSE" in name.upper() else f"{name}_FALSE"
    return re.sub("(f)(alse)", r"\1-\2", name, flags=re.IGNORECASE)


def videos_to_official(videos: Iterable[Video]) -> dict[str, Any]:
    files = {(video.pair, video.view): video for video in videos}
    return {"annotations": {video.file: _official(video, files) for video in files.values()}}


def describe(step: TrueStep) -> str:
    """Return the step's text with its prefix."""
    text = step.text.strip()
    if step.wrong:
        return f"F: {text}".rstrip()
    # The authors' converter drops a step whose description is empty.
    return f"T: {text}".rstrip() if not text or text.startswith(("F:", "T:")) else text


def _official(video: Video, files: dict[tuple[str, View], Video]) -> dict[str, Any]:
    other: View = "exo" if video.view == "ego" else "ego"
    return {
        "View": video.view.title(),
        "Match video": f"{video.pair}_{other}{files.get((video.pair, other), video).suffix}",
        "Duration": video.duration,
        **video.extra,
        "Fine-level": [
            {"Step order": order, "Step timestamp": [step.start, step.end], "Step discription": describe(step)}
            for order, step in enumerate(video.steps, 1)
        ],
    }
