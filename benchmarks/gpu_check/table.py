"""The trials, the quickest first."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from benchmarks.gpu_check.bench import Bench, Outputs

HALF, FULL = 0.1, 0.02
"""How far an output may be from the CPU's, where a GPU computes in 16 bits and where in 32."""


@dataclass(frozen=True)
class Trial:
    title: str
    function: str
    """In this package. It is imported only in the trial's own process."""
    share: int
    """Of the time allowed, relative to the other trials'."""
    gpu_gigabytes: int
    cpu_gigabytes: int
    tolerance: float = HALF
    options: tuple[Any, ...] = ()

    def work(self, bench: Bench) -> Outputs:
        function: Callable[..., Outputs] = resolve_name(f"{__package__}.{self.function}")
        return function(bench, *self.options)


TRIALS = {
    "sam-small": Trial("SAM 2.1 small, clicks and tracking", "masks:sam", 5, 2, 2, options=("small",)),
    "sharing": Trial("clicks during encoding, and running out of memory", "masks:sharing", 2, 2, 2),
    "zeroshot": Trial("DINOv2 base, with SAM 2.1 small", "masks:zeroshot", 2, 2, 3),
    "tracking": Trial("1, 4 and 16 objects in 1080p, with SAM 2.1 large", "tracking:objects", 4, 4, 2),
    "commands": Trial("`crossview track` and `crossview propagate`", "commands:track_and_propagate", 4, 4, 3),
    "adapter-training": Trial("the zeroshot matcher's adapter", "training:adapter", 2, 2, 3),
    "siglip": Trial("SigLIP base, which SigLIP 2 base shares its layers with", "words:siglip", 2, 1, 2),
    "frames": Trial("DINOv2 small, for imitations", "videos:frames", 1, 1, 1),
    "tsp": Trial("TSP, SAVA-X's clip encoder", "videos:clips", 1, 1, 2, FULL),
    "savax": Trial("SAVA-X", "videos:savax", 1, 1, 1, FULL),
    "savax-training": Trial("SAVA-X, stopped and resumed", "training:savax", 2, 2, 3),
    "savax-aligned": Trial("SAVA-X's aligned form", "videos:aligned_savax", 1, 1, 1, FULL),
    "savax-aligned-training": Trial("the same, stopped and resumed", "training:savax", 1, 1, 1, options=(True,)),
    "objectrelator-training": Trial("a miniature ObjectRelator, stopped and resumed", "training:miniature", 2, 1, 1),
    "smolvlm": Trial("SmolVLM-256M", "words:chat", 2, 1, 2, options=("smolvlm",)),
    "sam-large": Trial("SAM 2.1 large, clicks and tracking", "masks:sam", 4, 3, 4, options=("large",)),
    "onevision": Trial("LLaVA-OneVision 0.5B", "words:chat", 5, 4, 4, options=("onevision",)),
    "objectrelator": Trial("ObjectRelator", "masks:objectrelator", 8, 5, 9),
    "objectrelator-steps": Trial("ObjectRelator, both stages of training", "training:objectrelator", 8, 40, 40),
    "llava": Trial("LLaVA 1.5 7B", "words:chat", 8, 16, 5, options=("llava",)),
}
