"""What `crossview compare` takes for 10-minute videos, from starting Python to its answer.

The videos are a take of people, enlarged to 1080p and to an Aria's 1408 x 1408 and played over and over, in H.264.
With `CROSSVIEW_FLOAT32=1` it shows a CPU that has no bfloat16.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import av
import cv2
from huggingface_hub.constants import HF_HOME

from app.media.encoder import write_mp4

_FPS = 30
_PIECE_FRAMES, _PIECES = 450, 40
_CAMERA = {"preset": "veryfast", "b": "12M", "g": "60"}
"""About what a phone records."""


def main(data: Path) -> None:
    print(f"{'':<28}{'Took, s':>9}{'CPU, s':>8}{'Peak, GB':>10}")
    take = data / "videos/people/cooking"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        exo = _lengthened(take / "cam03.mp4", folder / "exo.mp4", (1920, 1080))
        ego = _lengthened(take / "aria.mp4", folder / "ego.mp4", (1408, 1408))
        environment = os.environ | {"XDG_CACHE_HOME": name, "HF_HOME": HF_HOME}
        _measure("Both videos new", exo, ego, environment)
        _measure("Both videos known", exo, ego, environment)
        ego.touch()
        _measure("Another imitation", exo, ego, environment)


def _measure(label: str, demonstration: Path, imitation: Path, environment: dict[str, str]) -> None:
    start = time.perf_counter()
    command = [sys.executable, "-m", "app.cli", "compare", str(demonstration), str(imitation)]
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The comparison failed.")
    took, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"{label:<28}{took:>9.0f}{cpu:>8.0f}{usage.ru_maxrss / 1e6:>10.2f}", flush=True)


def _lengthened(source: Path, path: Path, size: tuple[int, int]) -> Path:
    piece = path.with_stem("piece")
    with av.open(str(source)) as container:
        frames = islice(container.decode(video=0), _PIECE_FRAMES, 2 * _PIECE_FRAMES)
        write_mp4(piece, (cv2.resize(frame.to_ndarray(format="rgb24"), size) for frame in frames), size, _FPS, _CAMERA)
    with av.open(str(path), "w") as output:
        for number in range(_PIECES):
            with av.open(str(piece)) as container:
                own = container.streams.video[0]
                stream = output.streams.video[0] if number else output.add_stream_from_template(own)
                for packet in container.demux(own):
                    if packet.pts is not None and packet.dts is not None:
                        shift = round(number * _PIECE_FRAMES / _FPS / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)
    return path
