"""How much of a public server one visitor, and all together, may use."""

from dataclasses import dataclass
from pathlib import Path

from app.errors import UserError
from app.media import Clip, probe
from model_zoo.catalog import format_size

MB = 10**6


class Busy(UserError):
    """The same request may succeed shortly."""


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 100 * MB
    other_request_bytes: int = 2 * MB
    pixels: int = 13_000_000
    video_pixels: int = 1920 * 1080
    seconds: float = 180
    frames: int = 11_000
    disk_bytes: int = 300 * MB
    requests: int = 32
    """At once, as are the next two."""
    costly_requests: int = 4
    jobs: int = 12
    long_job_seconds: float = 600
    idle_seconds: float = 3600

    visitors: int = 100
    all_disk_bytes: int = 8000 * MB
    all_costly_requests: int = 12
    all_long_jobs: int = 3
    all_uploads: int = 4
    safe_idle_seconds: float = 600
    """A full server makes room by deleting work that has been left for longer than this."""

    @property
    def lifetime(self) -> str:
        return (
            f"Your work here is temporary. It goes after {self.idle_seconds / 60:g} minutes away "
            f"({self.safe_idle_seconds / 60:g} if the demo is full), or a restart. Export it to keep it."
        )

    def require_small(self, clip: Clip) -> None:
        most = self.pixels if len(clip.frames) == 1 else self.video_pixels
        if clip.width * clip.height > most:
            size = f"{clip.width}x{clip.height}"
            raise UserError(f"{clip.path.name} is {size}, and this demo takes up to {most / 1e6:.1f} megapixels.")
        if len(clip.frames) > 1 and (clip.duration > self.seconds or len(clip.frames) > self.frames):
            raise UserError(f"This demo takes videos of up to {self.seconds:g} seconds and {self.frames:,} frames.")

    def probe(self, path: Path, fps: float | None) -> Clip:
        """Like `media.probe`, for a visitor's upload."""
        self.require_small(clip := probe(path, fps))
        return clip

    def too_large(self, most: int) -> str:
        return f"That is more than the {format_size(most)} that this demo takes at once."
