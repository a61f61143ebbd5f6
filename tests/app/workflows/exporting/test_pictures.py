import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.media import probe, read_picture
from app.media.fingerprint import difference
from app.media.metadata import write_bare_video
from app.project import Annotation, How, Place, State
from app.workflows import takes
from app.workflows.exporting import export
from tests.media_files import numbered_frame, packed, unchanged, write_picture, write_video

SECRET = b"Private Lane 7"
PIXELS = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)


def segment(code, body):
    return bytes([255, code]) + (len(body) + 2).to_bytes(2) + body


def tagged_photo(path, orientation=1, **options):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x13B], exif[0x112] = SECRET.decode(), orientation
    exif.get_ifd(0x8825).update({1: "N", 2: (52.0, 31.0, 12.0)})
    text.add_text("Author", SECRET.decode())
    text.add(b"prVt", SECRET, after_idat=True)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    write_picture(path, PIXELS, exif=exif, xmp=SECRET, comment=SECRET, pnginfo=text, icc_profile=profile, **options)
    content = path.read_bytes()
    if path.suffix == ".jpg":
        last_scan = content.rindex(b"\xff\xda")
        content = content[:last_scan] + segment(0xED, b"Photoshop 3.0\0" + SECRET) + content[last_scan:]
    path.write_bytes(content + SECRET + b"\xff\xd9")
    return path


def label(workspace, photo):
    take_id = takes.create_take(workspace, "a", photo, [photo], copy=False)
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "me", "Draw")
        thing = writer.add_object(step, "cup")
        for view in writer.views(take_id):
            mask = Annotation(State.ACCEPTED, mask_to_rle(np.ones((view.height, view.width), bool)), How.DRAWN, "me")
            writer.put(step, [(Place(thing, view.id, 0), mask)])


def exported(workspace, out, format="coco"):
    export(workspace, out, format)
    files = [path for path in out.rglob("*") if path.is_file()]
    assert not [path for path in files if SECRET in path.read_bytes()]
    photos = [path for path in files if path.suffix in (".jpg", ".png") and Image.open(path).mode == "RGB"]
    assert len(photos) == 2 and not any(Image.open(path).getexif() for path in photos)
    return photos[0]


@pytest.mark.parametrize(
    ("name", "options", "format"),
    [
        ("a.jpg", {}, "egoexo4d"),
        ("a.jpg", {"progressive": True, "restart_marker_blocks": 2}, "coco"),
        ("a.jpg", {"keep_rgb": True}, "objectrelator"),
        ("a.png", {}, "coco"),
    ],
)
def test_a_photo_goes_out_with_the_same_pixels_and_no_metadata(workspace, tmp_path, name, options, format):
    photo = tagged_photo(tmp_path / name, **options)
    label(workspace, photo)
    copy = Image.open(exported(workspace, tmp_path / "out", format))
    assert np.array_equal(copy, Image.open(photo)) and copy.info["icc_profile"]


def test_a_turned_photo_goes_out_upright_with_no_metadata(workspace, tmp_path):
    label(workspace, tagged_photo(tmp_path / "a.jpg", orientation=6))
    assert Image.open(exported(workspace, tmp_path / "out")).size == (64, 96)


def test_a_deep_photo_goes_out_as_it_was_shown(workspace, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), PIXELS * np.uint16(4))
    label(workspace, tmp_path / "a.png")
    assert np.array_equal(Image.open(exported(workspace, tmp_path / "out")), read_picture(tmp_path / "a.png"))


def test_a_photo_that_was_replaced_does_not_go_out_with_the_old_masks(workspace, tmp_path):
    label(workspace, write_picture(tmp_path / "a.jpg"))
    write_picture(tmp_path / "a.jpg", numbered_frame(1365, tint=150))
    with pytest.raises(UserError, match="has changed since it was added"):
        export(workspace, tmp_path / "out", "coco")


def with_tags(source, target):
    """Copy a video with a place and an author in its header and its stream."""
    with av.open(str(source)) as given, av.open(str(target), "w") as copy:
        copy.metadata.update(location="+52.5200+013.4050/", artist=SECRET.decode())
        streams = [copy.add_stream_from_template(stream, opaque=True) for stream in given.streams]
        streams[0].metadata.update(title=SECRET.decode(), handler_name=SECRET.decode())
        for packet in given.demux():
            if packet.size:
                packet.stream = streams[packet.stream.index]
                copy.mux(packet)
    return target


def contents(path):
    with av.open(str(path)) as container:
        frames = [frame for packet in container.demux() for frame in packet.decode()]
    return sorted((type(frame).__name__, frame.time, frame.to_ndarray().tobytes()) for frame in frames)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("mov", {"rotation": 90, "sound": np.sin(np.arange(16000) / 9)}),
        ("mp4", {"times": (np.arange(30) - 5) / 30}),
        ("mkv", {}),
        ("avi", {"codec": "mpeg4", "options": {"bf": "2"}, "rewrite": packed}),
    ],
)
def test_a_video_is_copied_with_its_frames_and_sound_and_no_tags(tmp_path, suffix, options):
    video = with_tags(write_video(tmp_path / f"plain.{suffix}", **options), tmp_path / f"a.{suffix}")
    assert SECRET in video.read_bytes()
    write_bare_video(video, copy := tmp_path / f"b.{suffix}")
    assert SECRET not in copy.read_bytes()
    with av.open(str(copy)) as container:
        assert not [key for key in container.metadata if "location" in key.lower()]
    assert difference(probe(video), probe(copy)) is None and contents(copy) == contents(video)


CAMCORDER = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM\3" + SECRET + b"!"


@pytest.mark.parametrize(
    ("name", "options", "before", "notes"),
    [
        ("a.avi", {"codec": "mjpeg", "pixel_format": "yuvj420p"}, b"\xff\xdb", segment(0xE1, b"Exif\0\0" + SECRET)),
        ("a.ts", {"options": {"bf": "0"}}, b"\0\0\1", b"\0\0\1\6\5" + bytes([len(CAMCORDER)]) + CAMCORDER + b"\x80"),
    ],
)
def test_notes_inside_a_videos_frames_are_left_out(tmp_path, name, options, before, notes):
    def noted(packets):
        return [(content.replace(before, notes + before, 1), is_key) for content, is_key in unchanged(packets)]

    video = write_video(tmp_path / name, rewrite=noted, **options)
    assert SECRET in video.read_bytes()
    write_bare_video(video, copy := tmp_path / f"copy-{name}")
    assert SECRET[:7] not in copy.read_bytes()
    assert [frame[2] for frame in contents(copy)] == [frame[2] for frame in contents(video)]
