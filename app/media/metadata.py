"""Copies pictures and videos with nothing but what it takes to show them: no place, author, device or preview.

What is kept is listed, so a kind of metadata that nobody thought of is dropped too. Pixels are not touched.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import av

from app.errors import UserError
from app.media.video import open_container, video_stream

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_KEPT = frozenset(b"IHDR PLTE tRNS IDAT IEND gAMA cHRM sRGB iCCP cICP sBIT".split())
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd8\xff]")
_START_OF_SCAN, _END, _COMMENT = 0xDA, 0xD9, 0xFE
_APPLICATION = range(0xE0, 0xF0)
_JPEG_KEPT = {0xE0: b"AVI1", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
"""Applications' segments that say how to decode the picture, by marker and by how they begin."""
_CAMCORDER_NOTES = re.compile(re.escape(bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66")) + b"MDPM(.)", re.DOTALL)
"""Starts so many five-byte notes, the position among them, which AVCHD cameras put in a picture's packet."""
_BLANKED = bytes(byte if byte in (0, 3) else 255 for byte in range(256))
"""Zeros and threes take part in H.264's escaping, so changing them would shift what follows."""
_MUXERS = {"mov,mp4,m4a,3gp,3g2,mj2": ("mp4", "mov", "3gp"), "matroska,webm": ("matroska", "webm")}
"""Where one reader serves several formats: their writers, of which the first is the default."""


def bare_picture(content: bytes) -> bytes:
    """Return a JPEG or a PNG without its metadata, or whatever follows its end. It must be upright as stored."""
    return b"".join(_png_parts(content) if content.startswith(_PNG) else _jpeg_parts(content))


def write_bare_video(source: Path, target: Path) -> None:
    """Copy the pictures and the sound into a new container of the same kind."""
    try:
        with open_container(source) as given, av.open(str(target), "w", _muxer(given.format.name, source)) as copy:
            video = video_stream(given, source)
            kept = [video, *(sound for sound in given.streams.audio if sound.codec_context)]
            streams = {stream.index: copy.add_stream_from_template(stream, opaque=True) for stream in kept}
            for packet in _in_order(packet for packet in given.demux(kept) if packet.size):
                bare = _bare_packet(packet, video.codec_context.name) if packet.stream is video else packet
                bare.stream = streams[packet.stream.index]
                copy.mux(bare)
    except (av.FFmpegError, ValueError) as error:
        raise UserError(f"{source} cannot be copied without its metadata. Convert it to MP4, and relink it.") from error


def _png_parts(content: bytes) -> Iterator[bytes]:
    yield _PNG
    start, kind = len(_PNG), b""
    while start < len(content) and kind != b"IEND":
        end, kind = start + 12 + int.from_bytes(content[start : start + 4]), content[start + 4 : start + 8]
        if kind in _PNG_KEPT:
            yield content[start:end]
        start = end


def _jpeg_parts(content: bytes) -> Iterator[bytes]:
    yield b"\xff\xd8"
    end, code = 2, 0
    while marker := _JPEG_MARKER.search(content, end):
        start = marker.start()
        if code == _START_OF_SCAN:
            yield content[end:start]
        code = content[start + 1]
        if code == _END:
            yield marker[0]
            return
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        body = content[start + 4 : end]
        if code == 0xE0 and body.startswith(b"JFIF\0"):
            # Without its thumbnail.
            yield b"\xff\xe0\0\x10" + body[:12].ljust(14, b"\0")
        elif code not in (*_APPLICATION, _COMMENT) or (code in _JPEG_KEPT and body.startswith(_JPEG_KEPT[code])):
            yield content[start:end]
    yield content[end:] * (code == _START_OF_SCAN)


def _in_order(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """A writer refuses decoding times that go back, which a reader can guess for packed B-frames."""
    earliest: dict[int, int] = {}
    for packet in packets:
        if packet.dts is not None:
            packet.dts = max(packet.dts, earliest.get(packet.stream.index, packet.dts))
            packet.pts = None if packet.pts is None else max(packet.pts, packet.dts)
            earliest[packet.stream.index] = packet.dts + 1
        yield packet


def _bare_packet(packet: av.Packet, codec: str) -> av.Packet:
    if codec == "mjpeg":
        # An interlaced picture is two JPEGs.
        content = b"".join(map(bare_picture, re.split(rb"(?<=\xff\xd9)(?=\xff\xd8\xff\xe0..AVI1)", bytes(packet))))
    elif codec == "h264" and (notes := _CAMCORDER_NOTES.search(packet)):
        content, start, length = bytes(packet), notes.end(), 5 * notes[1][0]
        end = start + length + content.count(b"\0\0\3", start, start + length * 3 // 2)
        content = content[:start] + content[start:end].translate(_BLANKED) + content[end:]
    else:
        return packet
    bare = av.Packet(content)
    for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
        setattr(bare, name, getattr(packet, name))
    return bare


def _muxer(reader: str, source: Path) -> str:
    writers, suffix = _MUXERS.get(reader, (reader,)), source.suffix[1:].lower()
    return suffix if suffix in writers else writers[0]
