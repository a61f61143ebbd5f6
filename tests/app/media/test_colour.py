import io

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from app.errors import UserError
from app.media import probe, read_picture
from tests.media_files import as_format_4, numbered_frame, write_picture

COLOURS = np.array([(30, 200, 30), (200, 40, 60), (40, 60, 190), (128, 128, 128), (20, 20, 20), (210, 160, 130)])
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
RAMP = np.tile(np.linspace(0, 1, 64), (48, 1))


def linear(colours):
    return np.where(colours <= 10, colours / 255 / 12.92, ((colours / 255 + 0.055) / 1.055) ** 2.4)


def hlg(light):
    scene = (light * 0.203) ** (1 / 1.2)
    curve = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), curve)


def pq(light):
    power = (light * 0.0203) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def srgb(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def stripes(signals):
    return np.tile(np.repeat(signals, 32, axis=0), (32, 1, 1))


def write_tagged(path, signals, transfer, primaries, full=False, matrix=9):
    """Write a stripe for each R'G'B' signal, as 10-bit video with BT.2020's matrix."""
    red, green, blue = np.moveaxis(stripes(signals), 2, 0)
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    gain, floor, chroma_gain = (1023, 0, 1023) if full else (876, 64, 896)
    planes = [floor + gain * luma, *(512 + chroma_gain * c for c in ((blue - luma) / 1.8814, (red - luma) / 1.4746))]
    frame = av.VideoFrame(luma.shape[1], len(luma), "yuv420p10le")
    for plane, values, step in zip(frame.planes, planes, (1, 2, 2), strict=True):
        rows = np.frombuffer(plane, np.uint16).reshape(plane.height, -1)
        rows[:, : plane.width] = np.rint(values[::step, ::step])
    frame.pts = 0
    tags = {"color_trc": transfer, "color_primaries": primaries, "colorspace": matrix, "color_range": 1 + full}
    with av.open(str(path), "w") as container:
        options = {"x265-params": "lossless=1:bframes=0:log-level=none"}
        stream = container.add_stream("libx265", 30, options, width=frame.width, height=frame.height, **tags)
        stream.pix_fmt = "yuv420p10le"
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


def middles(pixels, count):
    return pixels[len(pixels) // 2, ((np.arange(count) + 0.5) * pixels.shape[1] / count).astype(int)].astype(int)


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("curve", "transfer", "mixing", "primaries"),
    [(hlg, 18, TO_BT2020, 9), (pq, 16, TO_BT2020, 9), (srgb, 1, TO_BT2020, 9), (srgb, 1, TO_P3, 12)],
)
def test_hdr_and_wide_gamut_video_shows_its_true_colours(tmp_path, reader, curve, transfer, mixing, primaries, full):
    clip = probe(write_tagged(tmp_path / "a.mov", curve(linear(COLOURS) @ mixing.T), transfer, primaries, full))
    preview = np.asarray(Image.open(io.BytesIO(reader.preview(clip, 0, 144))))
    for pixels in (reader.read(clip, 0), reader.read(clip, 0, 96), preview, reader.read(as_format_4(clip), 0)):
        assert np.abs(middles(pixels, len(COLOURS)) - COLOURS).max() <= 8


@pytest.mark.parametrize(("curve", "transfer"), [(hlg, 18), (pq, 16)])
def test_highlights_keep_their_order_above_a_white_that_is_white(tmp_path, reader, curve, transfer):
    lights = np.array([0, 1, 1.5, 4.5])[:, None].repeat(3, 1)
    black, white, bright, brightest = middles(
        reader.read(probe(write_tagged(tmp_path / "a.mov", curve(lights), transfer, 9)), 0), 4
    )[:, 1]
    assert black <= 1 and 235 < white < bright < brightest


def test_an_hdr_photo_shows_its_true_colours(tmp_path):
    signals = np.rint(255 * stripes(hlg(linear(COLOURS) @ TO_BT2020.T))).astype(np.uint8)
    path = write_picture(tmp_path / "a.heic", signals, quality=-1, transfer_characteristics=18, color_primaries=9)
    assert np.abs(middles(read_picture(path), len(COLOURS)) - COLOURS).max() <= 16


def test_a_matrix_that_ffmpeg_refuses_is_read_or_named(tmp_path, reader):
    clip = probe(write_tagged(tmp_path / "a.mov", COLOURS / 255, 1, 1, matrix=10))
    assert np.abs(middles(reader.read(clip, 0, 96), len(COLOURS)) - COLOURS).max() <= 4
    with pytest.raises(UserError, match=r"b\.mov stores its colours in a rare way"):
        probe(write_tagged(tmp_path / "b.mov", COLOURS / 255, 1, 1, matrix=8))


def write_deep(path, values):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), np.rint(values).astype(np.uint16))
    return path


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [(), (3,), (4,)])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_ramp_of_any_depth_in_a_16_bit_file_runs_from_black_to_white(tmp_path, reader, suffix, channels, bits):
    values = np.dstack([RAMP * (2**bits - 1)] * 3 + [np.full_like(RAMP, 65535)])
    path = write_deep(tmp_path / f"a.{suffix}", values[..., : channels[0]] if channels else values[..., 0])
    for pixels in (read_picture(path), reader.read(probe(path), 0)):
        assert np.abs(pixels - 255 * RAMP[..., None]).max() <= 1


def test_a_dead_pixel_does_not_darken_the_picture(tmp_path):
    values = RAMP * 4095
    values[0, 0] = 65535
    assert read_picture(write_deep(tmp_path / "a.png", values))[5, -1, 0] == 255


@pytest.mark.parametrize("floats", [False, True])
def test_a_dark_frame_of_a_sequence_stays_dark(tmp_path, reader, floats):
    lights = [0.05, 0.05, 0.2, 1, 0.05, 0.2, 0.05, 0.05, 0.05, 0.2]
    for number, light in enumerate(lights):
        Image.fromarray((RAMP * 4095 * light).astype(np.float32 if floats else np.uint16)).save(
            tmp_path / f"{number}.tif"
        )
    clip = probe(tmp_path)
    for stored in (
        clip,
        as_format_4(clip, look=clip.first_colours * 20 if floats else clip.first_colours // 16),
    ):
        assert [reader.read(stored, frame).max() / 255 for frame in range(10)] == pytest.approx(lights, abs=0.01)


def test_a_sensors_video_of_12_bits_in_16_is_visible(tmp_path, reader):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 30, width=64, height=48, pix_fmt="gray16le")
        for light in (0.1, 1, 0.1):
            container.mux(stream.encode(av.VideoFrame.from_ndarray((RAMP * 4095 * light).astype("u2"), "gray16le")))
        container.mux(stream.encode())
    clip = probe(tmp_path / "a.mkv")
    assert [reader.read(clip, frame).max() for frame in range(3)] == pytest.approx([25, 255, 25], abs=2)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_deep_colour_is_turned_upright_once(tmp_path, suffix):
    upright = numbered_frame(5)
    stored = np.rot90(upright)[..., ::-1] * np.uint16(4)
    path = write_deep(tmp_path / f"a.{suffix}", stored)
    (exif := Image.Exif())[0x112] = 6
    if suffix == "png":
        block = [np.frombuffer(exif.tobytes()[6:], np.uint8)]
        cv2.imwriteWithMetadata(str(path), stored, [cv2.IMAGE_METADATA_EXIF], block)
    else:
        # The entry that says that the channels are interleaved, which is the default, becomes the orientation.
        entry = b"\3\0\1\0\0\0"
        path.write_bytes(path.read_bytes().replace(b"\x1c\1" + entry + b"\1", b"\x12\1" + entry + b"\6"))
    assert np.abs(read_picture(path).astype(int) - upright).max() <= 1
