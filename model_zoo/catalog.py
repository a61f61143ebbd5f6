"""The one table of the weights that Crossview knows, and which of them each kind of device gets."""

from dataclasses import dataclass
from typing import Literal, get_args

Role = Literal["segmenter", "features", "describer", "finder", "objectrelator"]
ROLES: tuple[Role, ...] = get_args(Role)

APACHE = "Apache-2.0"
UNVERIFIED = "Not checked"
GPUS = ("cuda", "mps")
MOST_UNASKED_MEGABYTES = 2000
"""A larger model is a default only once somebody has downloaded it."""


@dataclass(frozen=True)
class Entry:
    role: Role
    source: str
    """The name on the Hugging Face hub."""
    megabytes: int
    """What `weights.fetch` downloads."""
    licence: str
    """As the model's page on the hub gives it."""
    default_on: tuple[str, ...] = ()
    """Device types. Where several entries of a role name one type, the largest that fits is the default."""
    gpu_gigabytes: int = 0
    """The least free GPU memory for this to be a default, with room left for the other roles."""
    estimated: bool = False
    """The size is two bytes for each parameter, and was not read from the hub."""
    names_steps: bool = False
    """A describer that is good enough to say what is being done."""
    classifies: bool = False
    """A describer that can choose among a list of classes."""

    @property
    def size(self) -> str:
        return "about " * self.estimated + format_size(self.megabytes * 10**6)


def _objectrelator(variant: str, default_on: tuple[str, ...] = ()) -> Entry:
    return Entry("objectrelator", f"wangzeze/ObjectRelator-{variant}", 3200, UNVERIFIED, default_on, estimated=True)


def _llava(variant: str, megabytes: int, licence: str, default_on: tuple[str, ...], gpu_gigabytes: int) -> Entry:
    source = f"llava-hf/llava-{variant}-hf"
    return Entry("describer", source, megabytes, licence, default_on, gpu_gigabytes, estimated=True, names_steps=True)


STEP_WRITER = Entry("describer", "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", 2035, APACHE, names_steps=True)
"""It names steps where the describer cannot."""
MODELS = (
    Entry("segmenter", "facebook/sam2.1-hiera-tiny", 156, APACHE, ("cpu",)),
    Entry("segmenter", "facebook/sam2.1-hiera-small", 184, APACHE, GPUS),
    Entry("segmenter", "facebook/sam2.1-hiera-base-plus", 323, APACHE),
    Entry("segmenter", "facebook/sam2.1-hiera-large", 898, APACHE, ("cuda",), 3),
    Entry("features", "facebook/dinov2-small", 88, APACHE, ("cpu",)),
    Entry("features", "facebook/dinov2-base", 346, APACHE, GPUS),
    _llava("1.5-7b", 14100, "Llama 2 (not checked)", ("cuda",), 22),
    _llava("onevision-qwen2-0.5b-ov", 1800, UNVERIFIED, GPUS, 10),
    STEP_WRITER,
    Entry("describer", "HuggingFaceTB/SmolVLM-256M-Instruct", 518, APACHE),
    Entry("describer", "HuggingFaceTB/SmolVLM-500M-Instruct", 1020, APACHE),
    Entry("describer", "google/siglip-base-patch16-224", 815, APACHE, ("cpu",), classifies=True),
    Entry("describer", "google/siglip2-base-patch16-224", 1535, APACHE, GPUS, classifies=True),
    Entry("finder", "google/owlvit-base-patch32", 615, APACHE, ("cpu", *GPUS)),
    _objectrelator("Joint", ("cpu", *GPUS)),
    _objectrelator("Ego2Exo-Full"),
    _objectrelator("Exo2Ego-Full"),
    _objectrelator("Ego2Exo-Small"),
    _objectrelator("Exo2Ego-Small"),
)


def default_source(role: str, device_type: str, gpu_gigabytes: float = 0) -> str:
    """Return the hub name that suits `role` best on a torch device type, downloaded or not."""
    return _suited(role, device_type, gpu_gigabytes)[0].source


def _suited(role: str, device_type: str, gpu_gigabytes: float) -> list[Entry]:
    """Return the best first. Device types that are not in the table get the CPU's models."""
    wanted = device_type if device_type in GPUS else "cpu"
    entries = [entry for entry in MODELS if entry.role == role and wanted in entry.default_on]
    return sorted((each for each in entries if each.gpu_gigabytes <= gpu_gigabytes), key=lambda each: -each.megabytes)


FRAME_ENCODER, STEP_NAMER = default_source("features", "cpu"), default_source("describer", "cpu")
"""The zeroshot imitation detector runs these on every device: its settings were measured with them."""


def best_for(role: str, device: str | None) -> Entry:
    """Return what suits `role` best on this machine's named device, or on its best one."""
    return _suited_here(role, device)[0]


def default_for(role: str, device: str | None) -> str:
    """Return the hub name that `role` uses there: the best that needs no large download, if there is one."""
    from model_zoo.runtime import weights

    suited = _suited_here(role, device)
    unasked = (each for each in suited if each.megabytes <= MOST_UNASKED_MEGABYTES or weights.is_cached(each.source))
    return next(unasked, suited[0]).source


def step_writer(describer: str | None, device: str | None) -> str:
    """Return the model that names steps: the chosen or default describer if it can, so that only one is loaded."""
    entry = find(describer or default_for("describer", device))
    return (entry if entry and entry.names_steps else STEP_WRITER).source


def can_classify(describer: str | None, device: str | None) -> bool:
    """Say whether the chosen or default describer chooses among classes itself, so that no other need be loaded."""
    entry = find(describer or default_for("describer", device))
    return bool(entry and entry.classifies)


def _suited_here(role: str, device: str | None) -> list[Entry]:
    from model_zoo.runtime.devices import budget, pick_device

    chosen = pick_device(device)
    return _suited(role, chosen.type, budget(chosen) / 1e9 if chosen.type in GPUS else 0)


def find(source: str) -> Entry | None:
    return next((entry for entry in MODELS if entry.source == source), None)


def format_size(count: int) -> str:
    """Write a number of bytes as the hub does, in powers of ten."""
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
