"""How often each small describer names an object rightly, and at what cost."""

import json
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import psutil

SIGLIPS = [("google/siglip-base-patch16-224", False), ("google/siglip2-base-patch16-224", False)]
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
VIEWS_OF_EACH = 2
"""A label that is seen in many pictures would otherwise decide the score."""
SYNONYMS = [
    {"towel", "cloth", "rag", "napkin"},
    {"block", "cube", "brick"},
    {"pot", "saucepan"},
    {"bag", "packet", "pouch"},
    {"rope", "cord", "string"},
    {"can", "tin"},
    {"eagle", "bird"},
    {"box", "carton"},
    {"plate", "saucer"},
    {"pen", "marker"},
    {"sticker", "label"},
]


class Sample(NamedTuple):
    label: str
    labels_file: Path
    object_id: int


def main(data: Path) -> None:
    from benchmarks import more_pairs
    from model_zoo import load_segmenter

    report(find_samples(data.glob("pairs/*/*/names.json")), [*SIGLIPS, (SMOLVLM, False), (SMOLVLM, True)])
    with tempfile.TemporaryDirectory() as folder:
        if list(more_pairs.cut_from_videos(data, Path(folder), load_segmenter())):
            print("\nTwo more rooms, cut from the videos")
            report(find_samples(Path(folder).glob("*/names.json")), SIGLIPS)


def report(samples: list[Sample], describers: list[tuple[str, bool]]) -> None:
    print(f"{len(samples)} views of {len({sample.label for sample in samples})} labels. Times are on one core.")
    print(f"{'Describer':<50}{'Right':>7}{'Seconds':>9}{'Load, s':>9}{'MB':>7}")
    for source, paints in describers:
        with ProcessPoolExecutor(1, get_context("spawn")) as alone:
            print(alone.submit(measure, source, paints, samples).result(), flush=True)


def find_samples(listings: Iterable[Path]) -> list[Sample]:
    by_label = defaultdict(list)
    for names in sorted(listings):
        for path in sorted(names.parent.glob("*.png")):
            present = np.unique(np.array(PIL.Image.open(path)))
            for key, label in json.loads(names.read_bytes()).items():
                if int(key) in present:
                    by_label[label].append(Sample(label, path, int(key)))
    order = np.random.default_rng(1)
    return [views[index] for views in by_label.values() for index in order.permutation(len(views))[:VIEWS_OF_EACH]]


def is_right(label: str, name: str) -> bool:
    """The name holds the label's head noun, or a synonym: "yellow tape roll" needs "tape", and colours do not count."""
    head = label.partition(" with ")[0].removesuffix(" roll").split()[-1]
    accepted = next((words for words in SYNONYMS if head in words), {head})
    return not accepted.isdisjoint(re.findall(r"[a-z]+", name.lower()))


def measure(source: str, paints: bool, samples: list[Sample]) -> str:
    # A server has imported these for SAM by the time it loads a describer.
    import torch
    from transformers import Sam2Model  # noqa: F401

    from model_zoo import load_describer
    from model_zoo.runtime import weights

    torch.set_num_threads(1)
    weights.fetch(source)
    process = psutil.Process()
    before, start = process.memory_info().rss, time.process_time()
    describer: Any = load_describer(source, "cpu")
    loading = time.process_time() - start
    describer.paints = paints
    right, seconds, most = 0, [], 0
    for label, path, object_id in samples:
        (picture,) = {*path.parent.glob(f"{path.stem}.*")} - {path}
        image, mask = np.array(PIL.Image.open(picture)), np.array(PIL.Image.open(path)) == object_id
        start = time.process_time()
        name = describer.describe(image, mask).name
        seconds.append(time.process_time() - start)
        right += is_right(label, name)
        most = max(most, process.memory_info().rss)
    title = f"{source.partition('/')[2]}, {'green mask' if paints else 'close-up'}"
    median, megabytes = statistics.median(seconds), (most - before) / 1e6
    return f"{title:<50}{right / len(samples):>7.0%}{median:>9.2f}{loading:>9.1f}{megabytes:>7.0f}"
