"""Names and describes a selected object. Importing this package is quick: torch is imported by `load`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from model_zoo import catalog
from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.runtime.priority import give_way


@dataclass(frozen=True)
class Description:
    name: str
    """A few words with no article, such as "red mug". Empty if the model gave no usable answer."""
    sentence: str
    """One sentence. Empty if `name` is."""


class Describer(ABC):
    """Safe to share between threads. It gives way to more urgent work between layers."""

    name: str
    """The weights that it runs, as recorded with each result."""

    def describe(self, image: Image, mask: Mask) -> Description:
        """Take `image` (H x W x 3 uint8) and the object's `mask` (H x W bool)."""
        check_image(image)
        check_mask(mask, image)
        return self._describe(image, mask)

    @abstractmethod
    def _describe(self, image: Image, mask: Mask) -> Description: ...


def load(checkpoint: str | Path | None = None, device: str | None = None) -> Describer:
    """Return a describer with its weights loaded: SigLIP over a list of nouns, or any image-text-to-text model."""
    from model_zoo.runtime import pretrained
    from model_zoo.runtime.devices import pick_device

    chosen = pick_device(device)
    source = checkpoint or catalog.default_for("describer", device)
    is_siglip = pretrained.read_config(source).get("model_type") == "siglip"
    give_way()
    if is_siglip:
        from model_zoo.describer import siglip

        return siglip.load(source, chosen)
    from model_zoo.describer import chat

    return chat.load(source, chosen)
