"""The ways from a video to rows of features, and the check that one is a checkpoint's own."""

import hashlib
from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import torch

from model_zoo.errors import ModelError
from model_zoo.groups import grouped
from model_zoo.imitation import Features, Video
from model_zoo.runtime import weights
from model_zoo.runtime.device_guard import on_device, using
from model_zoo.runtime.devices import pick_device
from model_zoo.runtime.priority import make_pausable
from model_zoo.savax import authors, tsp
from model_zoo.savax.card import Card, EncoderRecord
from model_zoo.savax.grid import grid
from model_zoo.savax.settings import Settings

RATE = tsp.FPS / tsp.STRIDE
_FULL_SIZE, _FRAME_SIDE = 1 << 16, 448


class Encoder(ABC):
    record: EncoderRecord

    @abstractmethod
    def encode(self, video: Video, settings: Settings) -> Features:
        """Compute only the rows that a network with these settings reads, in float32."""

    def encoding(self, settings: Settings) -> str:
        """Name all that `encode` depends on besides the video."""
        return f"savax {self.record.kind} {self.record.checksum} {settings.max_rows} {settings.row_stride}"


class Tsp(Encoder):
    def __init__(self, path: Path, device: str | None) -> None:
        self.device, network = pick_device(device), tsp.read(path)
        with using(self.device, "TSP"):
            self._network = network.to(self.device)
        self.record = EncoderRecord(kind="tsp", checksum=_checksum([path]), rate=RATE, source=str(path.absolute()))
        make_pausable(block for stage in range(1, 5) for block in getattr(self._network, f"layer{stage}"))

    def encode(self, video: Video, settings: Settings) -> Features:
        clips = (int(video.duration * tsp.FPS + 1e-3) - tsp.FRAMES) // tsp.STRIDE + 1
        if clips < 1:
            raise ModelError(f"{video.path} is too short: TSP reads {tsp.FRAMES / tsp.FPS:.2f} s at a time.")
        firsts = grid(clips, settings) * tsp.STRIDE
        numbers = np.unique(firsts[:, None] + np.arange(tsp.FRAMES))
        lasts, window, rows = set(firsts + tsp.FRAMES - 1), list[torch.Tensor](), []
        for number, frame in zip(numbers, video.frames((numbers / tsp.FPS).tolist(), _FULL_SIZE), strict=True):
            window = [*window[1 - tsp.FRAMES :], tsp.prepare(frame)]
            if number in lasts:
                rows.append(self._row(torch.stack(window, 1)))
        return Features(video.duration, {"rows": np.stack(rows)})

    @on_device("TSP")
    def _row(self, clip: torch.Tensor) -> np.ndarray:
        return self._network(clip[None].to(self.device))[0].cpu().numpy()


class Frames(Encoder):
    def __init__(self, source: str | None, device: str | None) -> None:
        # transformers takes seconds to import, and the other encoders do without it.
        from model_zoo.savax.frames import FrameEncoder

        self._encoder = FrameEncoder(source, device)
        name = self._encoder.name
        folder = weights.fetch(name)
        checksum = _checksum(sorted(folder.glob("*.safetensors")) or sorted(folder.glob("*.bin")))
        place = str(folder.absolute()) if weights.local_folder(name) else name
        self.record = EncoderRecord(kind="frames", checksum=checksum, rate=RATE, source=place)

    def encode(self, video: Video, settings: Settings) -> Features:
        times = (grid(max(int(video.duration * RATE), 1), settings) + 0.5) / RATE
        return Features(video.duration, {"rows": self._encoder.rows(video.frames(times.tolist(), _FRAME_SIDE))})


class Work(Encoder):
    """The zeroshot detector's encoder, which looks at the work alone. The alignment does best on its rows."""

    def __init__(self, device: str | None) -> None:
        from model_zoo.imitation import zeroshot

        self.detector = zeroshot.load(device)
        self.record = EncoderRecord(kind="work", source=self.detector.name)

    def encode(self, video: Video, settings: Settings) -> Features:
        return self.detector.encode(video)

    def encoding(self, settings: Settings) -> str:
        return self.detector.encoding


class Stored(Encoder):
    """A video's rows are in `<its name>.npy`: anywhere under the folder, or beside the video."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, list[Path]] | None = None
        self.record = EncoderRecord(kind="files", source=str(folder.absolute()))

    def encode(self, video: Video, settings: Settings) -> Features:
        self._files = None  # Files come and go while a server runs.
        return read_rows(self.find(video.path.stem, video.path.parent), settings, video.duration)

    def encoding(self, settings: Settings) -> str:
        """Empty: a file can change while its video does not, so its rows must not be kept."""
        return ""

    def find(self, key: str, beside: Path) -> Path:
        files = self._files = self._files or grouped(sorted(self._folder.rglob("*.npy")), lambda path: path.stem)
        near = [beside / f"{key}.npy"]
        found = sorted({path.resolve() for path in [*files.get(key, []), *filter(Path.is_file, near)]})
        if len(found) > 1:
            raise ModelError(f"Both {found[0]} and {found[1]} could be the features of {key}. Keep one.")
        if not found:
            raise ModelError(f"The features {key}.npy are not under {self._folder} or beside the video.")
        return found[0]


def read_rows(path: Path, settings: Settings, duration: float) -> Features:
    """Return the file's rows on the `grid`, all finite."""
    try:
        stored = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        raise ModelError(f"{path} is damaged, or is not a NumPy array of numbers.") from None
    if not isinstance(stored, np.ndarray) or stored.ndim != 2 or not stored.size or stored.dtype.kind != "f":
        raise ModelError(f"{path} must hold one array of floats, with a row for each clip.")
    rows = np.array(stored[grid(len(stored), settings)], np.float32)
    if not np.isfinite(rows).all():
        raise ModelError(f"{path} holds values that are not numbers.")
    return Features(duration, {"rows": rows})


def open_encoder(source: str | Path | None, device: str | None) -> Encoder:
    """Take TSP's weights file, a folder of features, or a DINOv2's hub name or folder. None is the default DINOv2."""
    if not source:
        return Frames(None, device)
    path = weights.to_path(source)
    if path.is_file():
        return Tsp(path, device)
    if path.suffix in (".pth", ".pt"):
        raise ModelError(f"TSP's weights are not at {path}.")
    return Stored(path) if path.is_dir() and not (path / "config.json").exists() else Frames(str(source), device)


def encoder_for(card: Card, folder: Path, source: str | Path | None, device: str | None) -> Encoder:
    """Return the encoder of the checkpoint in `folder`. With `source`, it must be that one."""
    trained, theirs = card.encoder, card.encoder == authors.TSP
    if not source and trained.kind == "tsp":
        beside = sorted(folder.glob(f"{trained.source}*.pth")) if theirs else [folder / Path(trained.source).name]
        source = next(filter(Path.is_file, beside), folder if theirs else trained.source)
    if not source and trained.kind == "files":
        return Stored(Path(trained.source))
    if not source and trained.kind == "work":
        return Work(device)
    encoder = open_encoder(source or trained.source, device)
    same = encoder.record.model_dump(exclude={"source"}) == trained.model_dump(exclude={"source"})
    # The authors train on stored features, which they made with TSP.
    if not same and not (theirs and isinstance(encoder, Stored)):
        raise ModelError(f"The checkpoint in {folder} was trained on {trained}, and cannot read {encoder.record}.")
    return encoder


def _checksum(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:8]
