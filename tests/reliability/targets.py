"""What is fuzzed. Each target writes valid files into a folder, and returns a function that reads one of them.

That function returns what it found, or raises a UserError.
"""

import base64
import math
import shutil
import zipfile
from contextlib import closing

import numpy as np
from PIL import Image
from pycocotools.mask import decode

from app.errors import UserError
from app.formats import egome, json_stream, lzstring, png, png_bits, savax_results
from app.formats.coco import read_segmentation
from app.masks.rle import counts_to_runs, mask_to_rle, rle_to_crop, rle_to_mask
from app.masks.run_lengths import checked_rle, resample
from app.media import FrameReader, probe
from app.workflows import exporting
from app.workflows.exporting import backup
from app.workflows.importing import Importer
from app.workflows.importing.imported_runs import import_run
from app.workflows.runtime.workspace import Workspace
from model_zoo.savax.records import Guess, Prediction, TrueStep
from tests import datasets, runs
from tests.datasets import captions, load, ring, save
from tests.media_files import numbered_frame, write_picture, write_video
from tests.reliability.looking import sql, zipped

COUNTS = mask_to_rle(ring()).counts
EXPORTS = ("coco", "png", "egoexo4d", "objectrelator", "yolo", "davis")


def _use(rle):
    """What has been let in is trusted from then on, also by pycocotools."""
    if rle and rle.height * rle.width < 1 << 22:
        assert decode(rle.to_coco()).sum() == rle_to_mask(rle).sum() == rle_to_crop(rle).pixels.sum()
        png_bits.rle_to_png(resample(rle, 50, 70))
    return rle


def lzstrings(folder):
    (folder / "mask.txt").write_text(lzstring.compress(COUNTS))
    (folder / "long.txt").write_text(lzstring.compress("0" * 3000))

    def read(file):
        text = lzstring.decompress(file.read_text("latin-1"))
        assert lzstring.decompress(lzstring.compress(text)) == text
        return text

    return read


def run_lengths(folder):
    (folder / "mask.txt").write_text(COUNTS)

    def read(file):
        counts = file.read_text("latin-1")
        # Spoilt runs all but never add up to the stated size, so most cases state a size that they do add up to.
        pixels = int(counts_to_runs(counts).sum()) if len(counts) % 4 else 64 * 96
        height = math.gcd(pixels, 64)
        return _use(checked_rle(height, pixels // height, counts)[0])

    return read


def segmentations(folder):
    save(folder / "polygons.json", [[1, 1, 50, 1, 50.5, 40], [60, 10, 90, 10, 70, 60]])
    save(folder / "string.json", {"size": [64, 96], "counts": COUNTS})
    save(folder / "list.json", {"size": [4, 3], "counts": [2, 3, 0, 4, 3]})
    return lambda file: _use(read_segmentation(json_stream.load(file), 64, 96))


def png_masks(folder):
    (folder / "one bit.png").write_bytes(png_bits.rle_to_png(mask_to_rle(ring())))
    png.write_labels(folder / "palette.png", ring() * np.uint8(3))
    Image.fromarray(ring() * np.uint16(900)).save(folder / "deep.png")
    for mode in ("L", "LA", "RGB", "RGBA"):
        Image.fromarray(ring()).convert(mode).save(folder / f"{mode}.png")
    return lambda file: all([_use(png.read_mask_rle(file)), png.read_labels(file).any()])


def footage(folder):
    for suffix in ("mp4", "mkv", "avi", "ts"):
        write_video(folder / f"video.{suffix}", 14)
    write_video(folder / "turned.mov", 14, rotation=90, container_options={"movflags": "faststart"})
    (exif := Image.Exif())[0x112] = 6
    for suffix in ("jpg", "png", "webp", "tiff"):
        write_picture(folder / f"photo.{suffix}", numbered_frame(1, (24, 16)), exif=exif)

    def read(file):
        clip = probe(file)
        clip = type(clip).from_bytes(file, clip.to_bytes())
        assert clip.duration >= 0 and clip.frame_at(clip.time_of(0)) is not None
        with closing(FrameReader()) as frames:
            for frame in (clip.frames[-1], 0):
                assert frames.read(clip, int(frame)).shape == (clip.height, clip.width, 3)
        return clip.height * clip.width

    return read


def timeline_results(folder):
    guesses = (Guess(0, 2, 0.1, "open", 0.9), Guess(2, 4.5, 0.8, "pour", 0.7))
    save(folder / "results.json", savax_results.predictions_to_results({"a_ego": Prediction(0.8, guesses)}))
    return lambda file: savax_results.read_results(file)  # Looked up at each call, so that a test can replace it.


def _count(project, table):
    return sql(project / "project.sqlite", f"SELECT count(*) FROM {table}")[0][0]


def _in_a_project(folder, work, fill=lambda workspace: None):
    with Workspace(folder.parent / "template") as workspace:
        fill(workspace)

    def read(file):
        shutil.rmtree(folder.parent / "work", ignore_errors=True)
        with Workspace(shutil.copytree(folder.parent / "template", folder.parent / "work/project")) as workspace:
            return work(workspace, file, folder.parent / "work/out")

    return read


def _importing(folder, formats=EXPORTS):
    """What is imported must also come out again."""

    def work(workspace, file, out):
        size = file.stat().st_size
        report = Importer(workspace, skip_bad_labels=size % 2).from_path(file if file.suffix == ".zip" else folder)
        exporting.export(workspace, out, formats[size % len(formats)], suggestions=True, pictures=False)
        if report.failed:
            raise UserError(report.failures[0])
        return report.masks or _count(workspace.project.folder, "comparisons")

    return _in_a_project(folder, work)


def raw_egoexo4d(folder):
    datasets.write_raw(folder)
    return _importing(folder)


def processed_egoexo4d(folder):
    datasets.write_processed(folder)
    return _importing(folder)


def coco(folder):
    datasets.write_coco(folder, {"a.png": [("cup", ring()), ("pan", [[1, 1, 50, 1, 50, 40]])], "b.jpg": []})
    file = datasets.write_coco(folder / "clip", {f"frames/{n}.jpg": [("cup", ring())] for n in range(3)})
    save(file, load(file) | {"annotations": [row | {"track_id": 1} for row in load(file)["annotations"]]})
    more = {"attributes": {"occluded": True, "fill": "half"}, "keypoints": [9, 9, 2]}
    box = {"id": 9, "image_id": load(file)["images"][0]["id"], "category_id": 1, "bbox": [1, 1, 9, 9]}
    save(file, load(file) | {"annotations": [box, *(row | more for row in load(file)["annotations"])]})
    return _importing(folder)


def labelme(folder):
    corners = [[5, 5], [15, 5], [15, 15]]
    patch = base64.b64encode(png_bits.rle_to_png(mask_to_rle(np.ones((10, 10), bool)))).decode()
    shapes = [
        {"label": "cup", "points": corners, "shape_type": "polygon", "group_id": 1, "flags": {"full": True}},
        {"label": "ball", "points": corners[:2], "shape_type": "circle"},
        {"label": "key", "points": [[20, 20], [29, 29]], "shape_type": "mask", "mask": patch},
        {"label": "tray", "points": corners[::2], "shape_type": "rectangle"},
        {"label": "nut", "points": corners[:1], "shape_type": "point"},
    ]
    picture = base64.b64encode(png_bits.rle_to_png(mask_to_rle(ring()))).decode()
    about = {"version": "5.5.0", "imagePath": "desk.png", "imageData": picture, "imageHeight": 64, "imageWidth": 96}
    save(folder / "desk.json", about | {"shapes": shapes})
    return _importing(folder)


def yolo(folder):
    write_picture(folder / "images/train/a.png")
    (folder / "labels/train").mkdir(parents=True)
    (folder / "labels/train/a.txt").write_text("1 .1 .1 .5 .1 .5 .5\n0 .5 .5 .2 .2\n0 0 0 .5 0 .5 .5 0.9\n")
    (folder / "data.yaml").write_text("train: images/train\nnames:\n  0: plate\n  1: cup\n")
    return _importing(folder)


def visor(folder):
    def frame(number):
        name = write_picture(folder / f"rgb_frames/val/P01/P01_101/P01_101_frame_{number:010}.png").name
        cup = {"id": "c", "name": "tea cup", "class_id": 13, "segments": [[[5, 5], [15, 5], [15, 15]]]}
        hand = cup | {"id": "h", "name": "left hand", "class_id": 300, "in_contact_object": "c"}
        return {"image": {"name": name, "video": "P01_101"}, "annotations": [cup, hand]}

    save(folder / "annotations/val/P01_101.json", {"video_annotations": [frame(50), frame(100)]})
    return _importing(folder)


def own_exports(folder):
    with Workspace(folder.parent / "source") as workspace:
        datasets.imported(workspace, datasets.write_processed(folder.parent / "set"))
        datasets.put(workspace, "cup", datasets.EXO, 0, None)
        for format in ("png", "egoexo4d"):
            exporting.export(workspace, folder / format, format, pictures=True)
    return _importing(folder)


def pair_lists(folder):
    for view in ("ego", "exo"):
        write_picture(folder / f"{view}.jpg")
        png.write_labels(folder / f"{view}.png", ring() * np.uint8(3))
    row = {"query_image": "ego.jpg", "query_labels": "ego.png", "target_image": "exo.jpg", "target_labels": "exo.png"}
    save(folder / "pairs.json", [row | {"absent": [2], "scene": "a", "direction": "ego2exo"}])
    save(folder / "names.json", {"3": "cup"})
    return _importing(folder)


def timeline_labels(folder):
    steps = (TrueStep(0, 1, "open"), TrueStep(1, 2.5, "pour", True))
    videos = [egome.Video(f"a_{view}", view, 3, steps, {"Split": "val"}) for view in ("ego", "exo")]
    for video in videos:
        write_video(folder / video.file, 30, fps=10)
    save(folder / "total.json", egome.videos_to_official(videos))
    save(folder / "val_ego_cap.json", captions(videos[:1]))
    return _importing(folder, ("egome", "timelines"))


def archives(folder):
    source = datasets.write_processed(folder.parent / "set").parent
    zipped(source).rename(folder / "deflated.zip")
    with zipfile.ZipFile(folder / "mixed.zip", "w") as archive:
        for file, method in zip(sorted(source.rglob("*.*")), [0, 12, 14] * 3, strict=False):
            archive.write(file, file.relative_to(source), method)
    return _importing(folder)


def predictions(folder):
    def fill(workspace):
        runs.labelled_takes(workspace, folder.parent, ["kitchen"], truths={"cup": ring()})
        exporting.export(workspace, folder.parent / "ids.json", "coco")
        ids = load(folder.parent / "ids.json")
        save(folder / "results.json", [row | {"score": 0.9} for row in ids["annotations"]])
        import_run(workspace, folder / "results.json", "first", folder.parent / "ids.json", lambda *_: None)
        exporting.export(workspace, folder / "submission.json", "challenge", run="first")

    def work(workspace, file, _):
        import_run(workspace, file, "second", folder.parent / "ids.json", lambda *_: None)
        return _count(workspace.project.folder, "runs") == 2

    return _in_a_project(folder, work, fill)


def backups(folder):
    def fill(workspace):
        datasets.imported(workspace, zipped(datasets.write_processed(folder.parent / "set").parent))
        backup.back_up(workspace.project.folder, folder / "backup.zip")

    def work(_, file, out):
        backup.restore(file, out)
        return _count(out, "takes")

    return _in_a_project(folder, work, fill)


PARSERS = [lzstrings, run_lengths, segmentations, png_masks, timeline_results]
"""These take under a millisecond, and get more cases."""
OTHERS = [
    footage,
    raw_egoexo4d,
    processed_egoexo4d,
    coco,
    labelme,
    yolo,
    visor,
    own_exports,
    pair_lists,
    timeline_labels,
]
TARGETS = {target.__name__: target for target in [*PARSERS, *OTHERS, archives, predictions, backups]}
