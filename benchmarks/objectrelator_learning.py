"""Does ObjectRelator learn, and what do MCFuse and XObjAlign add? A small network on generated scenes.

As in the paper, every variant is fine-tuned from one base that was trained with neither, on a task that is new
to it: here, an exo camera that shows other colours than the ego camera.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.objectrelator_scenes import SIDE, exo_picture, scene_pair
from benchmarks.objectrelator_weights import write_synthetic
from model_zoo import objectrelator
from model_zoo.arrays import iou
from model_zoo.objectrelator.settings import Settings
from model_zoo.objectrelator.training.loop import train
from model_zoo.objectrelator.training.recipe import Recipe
from model_zoo.runtime.training import Setup

SMALL = Settings(
    image_size=SIDE,
    vocabulary=512,
    mm_input_embeds=128,
    swin_depths=(1, 1, 1, 1),
    swin_heads=(1, 1, 2, 4),
    window=3,
    projector_width=64,
    hidden_size=64,
    intermediate_size=128,
    num_hidden_layers=2,
    num_attention_heads=2,
    width=64,
    queries=8,
    pixel_layers=1,
    pixel_ffn=64,
    decoder_layers=2,
    decoder_ffn=128,
)
BASE = Recipe("ego2exo", epochs=1, batch_size=8, learning_rate=1e-3, mcfuse=False, xobjalign=False, points=512)
BASE_SCENES = range(7200)
TUNING_SCENES = range(100_000, 101_600)
UNSEEN_SCENES = range(900_000, 900_150)


def fit(start: Path, out: Path, scenes: range, recipe: Recipe, tinted: bool) -> Path:
    # Training insists on a second take to score itself on. The table's scores come from `UNSEEN_SCENES`.
    pairs = [*(scene_pair(seed, "training", tinted) for seed in scenes), scene_pair(scenes.stop, "validation")]
    train(pairs, start, recipe, Setup(out, lambda *_: None, len(pairs), "cpu"))
    return out


def report(label: str, checkpoint: Path, tinted: bool) -> None:
    matcher = objectrelator.load(checkpoint, "cpu")
    together, alone, wordless, verdicts = [], [], [], []
    for seed in UNSEEN_SCENES:
        pair = scene_pair(seed, "unseen", tinted)
        query, masks, target, truths = pair.query.image(), pair.query.masks(), pair.target.image(), pair.target.masks()
        both = matcher.match_many(query, masks, target, pair.texts)
        together.append(np.mean([iou(m.candidates[0].mask, truth) for m, truth in zip(both, truths, strict=True)]))
        one = matcher.match(query, masks[0], target, pair.texts[0])
        alone.append(iou(one.candidates[0].mask, truths[0]))
        wordless.append(iou(matcher.match(query, masks[0], target).candidates[0].mask, truths[0]))
        replaced = exo_picture(seed, (3, 1, 2), tinted)
        verdicts.append((one.visible, not matcher.match(query, masks[0], replaced, pair.texts[0]).visible))
    cells = [f"{100 * np.mean(v):.1f} ± {100 * np.std(v) / len(v) ** 0.5:.1f}" for v in (together, alone, wordless)]
    present, absent = np.mean(verdicts, 0)
    print(f"| {label} | {' | '.join(cells)} | {present:.0%} | {absent:.0%} |", flush=True)


def main(data: Path) -> None:
    print(f"IoU in percent on {len(UNSEEN_SCENES)} unseen scenes, with its standard error.\n")
    print("| Model | Two objects | One object | One, no text | Present, found | Absent, refused |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        untrained = write_synthetic(folder / "untrained", SMALL)
        report("Untrained", untrained, tinted=False)
        base = fit(untrained, folder / "base", BASE_SCENES, BASE, tinted=False)
        report("Base", base, tinted=False)
        report("Base, tinted camera", base, tinted=True)
        for label, mcfuse, xobjalign in (
            ("Tuned with neither", False, False),
            ("Tuned with MCFuse", True, False),
            ("Tuned with XObjAlign", False, True),
            ("Tuned with both", True, True),
        ):
            recipe = replace(BASE, learning_rate=5e-4, mcfuse=mcfuse, xobjalign=xobjalign)
            report(label, fit(base, folder / label, TUNING_SCENES, recipe, tinted=True), tinted=True)
