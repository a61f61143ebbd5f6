"""Writes pictures as an MP4 that browsers and slide programs play."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from model_zoo.arrays import Image

_BT709 = 1


def write_mp4(
    path: Path, pictures: Iterable[Image], size: tuple[int, int], fps: float, options: dict[str, str]
) -> None:
    """`size` is the width and height of every picture; both must be even. `options` are x264's."""
    reformatter = VideoReformatter()
    with av.open(str(path), "w", format="mp4", container_options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        codec = stream.codec_context
        codec.width, codec.height = size
        codec.pix_fmt, codec.color_range, codec.thread_type = "yuv420p", ColorRange.MPEG, "AUTO"
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        for number, pixels in enumerate(pictures):
            frame = reformatter.reformat(
                av.VideoFrame.from_numpy_buffer(pixels, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
