"""The layout of the authors' checkpoints: their tensors' names, and the options in info.json.

Their code at commit ba3bc9b has faults. Their checkpoints are read with the first four, as they were trained.
1. An inverted mask zeroes every row before the transformer.
2. Time frequencies reach 2**31, where they are rounding noise.
3. Normalisation includes padding, so results depend on the batch.
4. Fusion adds the videos' rows by position; we stretch the demonstration first.
5. The step threshold is tuned for one rule and applied with another.
6. The class loss is divided by the batch size twice.
7. The view temperature sinks below its floor, and the view strength is not saved.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from model_zoo.errors import ModelError
from model_zoo.savax.card import Card, EncoderRecord
from model_zoo.savax.settings import Settings

TSP = EncoderRecord(kind="tsp", checksum="0d2cf854", rate=5, source="r2plus1d_34-tsp_on_activitynet")
VOCABULARY = "vocabulary_egome.json"

_NAMES = {
    r"pyramid\.convolutions\.(\d)": r"base_encoder.input_proj.\1.0",
    r"pyramid\.norms\.(\d)": r"base_encoder.input_proj.\1.1",
    r"pyramid": "base_encoder",
    r"transformer\.(..coder)": r"transformer.\1.layers",
    r"captioner\.rnn": "caption_head.0.core.rnn",
    r"captioner": "caption_head.0",
    r"heads\.(\d)\.(\w+)": r"\2.\1",
    r"fuser\.ego\.block\.attn": "fuser.attn_e2x",
    r"fuser\.exo\.block\.attn": "fuser.attn_x2e",
    r"fuser\.(?:(e)g|e(x))o\.block\.norm2": r"fuser.norm_\1\g<2>1",
    r"fuser\.(?:(e)g|e(x))o(?:\.block)?\.(norm|ffn|gate)1?": r"fuser.\3_\1\2",
    r"view_embed\.block\.attn": "view_embed.mha",
    r"view_embed\.block": "view_embed",
    r"sampler_exo\.block": "sampler_exo.scorer_blocks.0",
    r"sampler_exo\.head": "sampler_exo.logit_head",
    r"sampler_ego\.block": "sampler_ego.cross_blocks.0",
    r"sampler_ego\.head": "sampler_ego.score_head",
}
_REPEATS = {"caption_head.0.": "caption_head.1.", "bbox_head.": "transformer.decoder.bbox_head."}
_SETTINGS = {
    "feature_width": "feature_dim",
    "width": "feature_dim",
    "heads": "n_heads",
    "transformer_heads": "nheads",
    "queries": "num_queries",
    "dictionary": "vd_num_tokens",
    "words": "vocab_size",
    "max_rows": "frame_embedding_num",
    "row_stride": "feature_sample_rate",
    "keep": "k_ratio",
    "view_levels": "view_inject_multilevel",
    "level_strength": "view_inject_strength",
    "fusion": "direction",
    "frequencies": "time_n_freq",
}
_RELEASED = {"frequencies": 32, "erased_levels": True, "padding_counts": True, "fuse_by_position": True}
_STANDARD = {
    "fusion_type": "cross_attn",
    "view_embed_type": "viewdict",
    "adapt_sampler": True,
    "as_n_blocks": 1,
    "sve_n_blocks": 1,
    "bix_n_blocks": 1,
    "caption_decoder_type": "light",
    "visual_feature_type": "tsp",
    "data_rescale": 1,
    "data_rescale_type": "longer_uniform",
    "data_norm": 0,
    "use_time_pe": True,
    "vd_per_stream": False,
    "vd_gating": True,
    "with_box_refine": 1,
    "transformer_input_type": "queries",
}


def their_name(name: str) -> str:
    for ours, theirs in _NAMES.items():
        if found := re.match(ours + r"(?=\.)", name):
            return found.expand(theirs) + name[found.end() :]
    return name


def repeats(their_names: Iterable[str]) -> dict[str, str]:
    """Return the second name of each tensor that has two, with its first."""
    return {
        second + name.removeprefix(first): name
        for name in their_names
        for first, second in _REPEATS.items()
        if name.startswith(first)
    }


def unused(width: int) -> dict[str, tuple[int, ...]]:
    vectors = ("pos_trans.bias", "pos_trans_norm.weight", "pos_trans_norm.bias")
    return {"transformer.pos_trans.weight": (2 * width, width)} | {f"transformer.{v}": (2 * width,) for v in vectors}


def read_card(weights: Path, epoch: int) -> Card:
    options = _options(weights)
    for name, standard in _STANDARD.items():
        if options.get(name, standard) not in (standard, [standard]):
            raise ModelError(
                f"{weights} is a variant of SAVA-X that Crossview cannot run: "
                f"its {name} is {options[name]!r}, not {standard!r}."
            )
    # Their trainer raises the strength epoch by epoch, and does not save it.
    first, last = options.get("view_strength_start", 0.2), options.get("view_strength_end", 1.0)
    warm_up = options.get("view_strength_warmup_epochs", 5)
    strength = first + (last - first) * epoch / warm_up if epoch < warm_up else last
    chosen = {ours: options[theirs] for ours, theirs in _SETTINGS.items() if theirs in options}
    settings = Settings.model_validate(_RELEASED | chosen | {"view_strength": strength})
    # They tune the first on error scores, and the second on scores of being correct.
    step, video = (options.get(f"fixed_{level}_threshold") for level in ("fine", "overall"))
    return Card(
        settings=settings,
        encoder=TSP,
        step_threshold=0.5 if step is None else step,
        video_threshold=0.5 if video is None else 1 - video,
        vocabulary=_vocabulary(weights, options.get("dict_file") or VOCABULARY, settings.words),
    )


def _options(weights: Path) -> dict[str, Any]:
    path = weights.with_name("info.json")
    try:
        info = json.loads(path.read_bytes())
        order = ("last", "best") if "last" in weights.stem else ("best", "last")
        return dict(next(info[part]["opt"] for part in order if "opt" in info.get(part, ())))
    except (OSError, ValueError, TypeError, AttributeError, StopIteration):
        raise ModelError(f"{path} is missing or damaged. It says how {weights.name} was trained.") from None


def _vocabulary(weights: Path, named: str, size: int) -> list[str]:
    folders = weights.absolute().parents
    places = [folders[0] / Path(named).name, folders[0] / VOCABULARY, *(folder / named for folder in folders)]
    if (path := next(filter(Path.is_file, places), None)) is None:
        return []
    try:
        words = json.loads(path.read_bytes())["ix_to_word"]
        if len(words) == size:
            return [words[str(number)] for number in range(1, size + 1)]
    except (ValueError, TypeError, KeyError):
        pass
    raise ModelError(f"{path} is not this checkpoint's vocabulary, which has {size} words under ix_to_word.")
