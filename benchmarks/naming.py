"""How often a step gets a right verb and object, at once and from the language model, and how often a wrong one."""

import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from app.media import probe
from app.workflows.compare import features_of
from app.workflows.compare.written_names import written_name
from benchmarks.naming_cases import Case, cases
from model_zoo import load_detector
from model_zoo.imitation.action_names import instant_name
from model_zoo.loaders import load_step_writer

_WAYS = ("At once", "Written", "Written, else at once")


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as cache:
        measure(list(cases(data)), Path(cache))


def measure(steps: Sequence[Case], cache: Path) -> None:
    detector, writer = load_detector(device="cpu"), load_step_writer("cpu")
    names, seconds = {}, []
    for case in steps:
        features = features_of(detector, clip := probe(case.video), cache)
        start = time.process_time()
        written = written_name(writer, clip, features, case.span, cache)
        seconds.append(time.process_time() - start)
        instant = instant_name(features, case.span)
        names[case] = instant, written, written or instant
        print(f"{case.video.parent.name[:18]:<19}{case.video.stem:<14}{instant:<32}{written}", flush=True)
    print(f"\n{writer.name} takes {statistics.median(seconds):.1f} s of CPU a step.")
    print(f"{'Right / only the object right / wrong':<40}{'Steps':>6}{''.join(f'{way:>24}' for way in _WAYS)}")
    for tuned_on in (True, False):
        for group in dict.fromkeys(case.group for case in steps):
            own = [case for case in steps if (case.group, case.tuned_on) == (group, tuned_on)]
            counts = (_counts({case: names[case][way] for case in own}) for way in range(len(_WAYS)))
            title = f"{group}, {'tuned on' if tuned_on else 'held out'}"
            print(f"{title:<40}{len(own):>6}{''.join(f'{each:>24}' for each in counts)}")


def _counts(names: dict[Case, str]) -> str:
    given = {case: name for case, name in names.items() if name}
    things = [case.has_verb(name) for case, name in given.items() if case.has_thing(name)]
    return f"{sum(things)} / {len(things) - sum(things)} / {len(given) - len(things)}"
