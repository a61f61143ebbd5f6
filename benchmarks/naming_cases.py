"""Steps in real videos, each with the words that would name it rightly.

The cooking clips' steps are their authors'. All other steps, and which words count, are model-labelled.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    group: str
    video: Path
    span: tuple[float, float]
    verbs: str
    things: str
    """The beginnings of the words that count, as a regular expression."""
    tuned_on: bool

    def has_verb(self, name: str) -> bool:
        return bool(re.match(f"({self.verbs})", name.lower()))

    def has_thing(self, name: str) -> bool:
        return bool(re.search(rf" ({self.things})", name.lower()))


_Step = tuple[tuple[float, float], str, str]
_MOVE = "move|pick|put|place|take|lift|grab|hold|carry|handle"
_REPAIR = f"{_MOVE}|work|fix|repair|adjust|remove|change|inspect|check|examine|loosen|spin"
_BICYCLE = "bicycle|bike|wheel|tire|tyre"
_CLIPS = {
    "measurement_error": ("peel|crush", "garlic|clove"),
    "order_error": (
        "top|add|put|place|spoon|scoop|spread|make|prepare|assemble|fill",
        "lettuce|tuna|salad|avocado|wrap",
    ),
    "preparation_error": ("whisk|mix|stir|beat", "batter|bowl|ingredient|mixture|dough|egg|flour|liquid|food"),
    "technique_error_1": ("mix|stir|toss", "corn|bowl|ingredient|mixture|content|salad|food"),
    "technique_error_2": ("chop|cut|slice|dice|grate", "cucumber|vegetable"),
}
_NOODLES = [
    ((0, 10), "open|tear|unwrap|unpack", "pack|bag|noodle|wrapper"),
    ((12, 15), f"{_MOVE}|add|drop|cook|boil", "noodle|pasta|pot|pan|food"),
    ((24.5, 30), "stir|cook|boil", "noodle|pasta|pot|pan|food"),
]
_TYRE = [((2, 11), _REPAIR, _BICYCLE), ((15, 27), _REPAIR, _BICYCLE)]
_WHEEL = "people/wheel/takes/{}/frame_aligned_videos/downscaled/448/{}.mp4"
_TIDY = [((13, 21), _MOVE, "tissue|paper|napkin"), ((25, 35), _MOVE, "pen|marker")]
_CLOTH = "cloth|towel|fabric|napkin|rag"
_OTHERS: list[tuple[str, str, Sequence[_Step], bool]] = [
    ("Head camera", "people/cooking/aria.mp4", _NOODLES, True),
    ("Head camera", "people/bike_repair/aria.mp4", _TYRE, True),
    ("Head camera", "../tracking/hands/banana/ego.mp4", [((2, 14), "peel", "banana")], True),
    ("Fixed camera", "people/cooking/cam01.mp4", _NOODLES, True),
    ("Fixed camera", "people/cooking/cam02.mp4", _NOODLES, True),
    ("Fixed camera", "people/bike_repair/cam01.mp4", _TYRE, True),
    ("Robots", "tidy_table/episode_001/cam_high.mp4", _TIDY, True),
    ("Robots", "droid/droid_new_setup_0001/exo1.mp4", [((7, 16), _MOVE, "block|cube")], True),
    ("Robots", "droid/droid_new_setup_0005/exo1.mp4", [((12, 22), f"{_MOVE}|fold", _CLOTH)], True),
    ("Head camera", _WHEEL.format("cmu_bike08_2", "aria01_214-1"), [((1, 12), _REPAIR, _BICYCLE)], False),
    ("Head camera", "../tracking/hands/cups/ego.mp4", [((0, 7), f"{_MOVE}|separate|stack|unstack", "cup")], False),
    ("Fixed camera", "people/cooking/cam03.mp4", _NOODLES, False),
    ("Fixed camera", "people/bike_repair/cam03.mp4", _TYRE, False),
    ("Fixed camera", _WHEEL.format("cmu_bike08_2", "cam02"), [((1, 12), _REPAIR, _BICYCLE)], False),
    ("Fixed camera", _WHEEL.format("cmu_bike06_2", "cam01"), [((1, 20), _REPAIR, _BICYCLE)], False),
    ("Robots", "uvd/apple/side_full.mp4", [((1, 5), _MOVE, "apple|fruit")], False),
    ("Robots", "uvd/cloth/side_full.mp4", [((1, 9), f"{_MOVE}|fold", _CLOTH)], False),
    ("Robots", "droid/droid_new_setup_0008/exo1.mp4", [((5, 10), f"{_MOVE}|pull", "tissue|paper|napkin")], False),
    ("Robots", "droid/droid_new_setup_0010/exo1.mp4", [((9, 17), "close|shut|push|use", "laptop|lid|computer")], False),
]


def cases(data: Path) -> Iterator[Case]:
    for folder, words in _CLIPS.items():
        for video in sorted((data / "procedures/cooking/clips" / folder).glob("*.mp4")):
            yield Case("Cooking clips", video, (0, 5), *words, video.stem.endswith("_1"))
    for group, name, steps, tuned_on in _OTHERS:
        for span, verbs, things in steps:
            yield Case(group, data / "videos" / name, span, verbs, things, tuned_on)
