"""Small sets of labelled footage in each format that can be imported, and ways to look at what was."""

import json

import numpy as np

from app.formats import egome, lzstring
from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows.importing import Importer
from tests.media_files import write_frames, write_picture, write_video

EGO, EXO = "aria01_214-1", "cam01"
BOWL = "stainless bowl/../_0"
CLICKS = {"positive": [{"x": 1.5, "y": 2, "timestamp": 3}], "negative": []}


def ring(shape=(64, 96), shift=0):
    """A ring, an island inside it, and one pixel in the far corner."""
    mask = np.zeros(shape, bool)
    mask[5:30, 8 + shift : 40 + shift] = True
    mask[10:25, 13 + shift : 35 + shift] = False
    mask[15:18, 20 + shift : 24 + shift] = mask[-1, -1] = True
    return mask


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def load(path):
    return json.loads(path.read_text())


def write_coco(folder, images, name="annotations.json"):
    """`images` gives each file name its objects: a category, and a mask or a ready segmentation."""
    names = sorted({category for objects in images.values() for category, _ in objects})
    content = {"images": [], "annotations": [], "categories": [{"id": i, "name": n} for i, n in enumerate(names)]}
    for image_id, (file_name, objects) in enumerate(images.items()):
        write_picture(folder / file_name)
        content["images"].append({"id": image_id, "file_name": file_name, "width": 96, "height": 64})
        for category, shape in objects:
            row = {"id": len(content["annotations"]), "image_id": image_id, "category_id": names.index(category)}
            segmentation = mask_to_rle(shape).to_coco() if isinstance(shape, np.ndarray) else shape
            content["annotations"].append(row | {"segmentation": segmentation})
    return save(folder / name, content)


def raw_mask(mask, clicks=()):
    packed = lzstring.compress(mask_to_rle(mask).counts)
    return {"width": mask.shape[1], "height": mask.shape[0], "encodedMask": packed, "intSegClicks": clicks or []}


def raw_take(name):
    def track(masks, frames):
        return {"annotation": masks, "annotated_frames": frames, "annotation_fps": 1, "annotation_metadata": {"a": 1}}

    ego = track({"30": raw_mask(ring(shift=3), CLICKS), "0": raw_mask(ring())}, [0, 30])
    exo = track({"0": raw_mask(ring((256, 384)))}, [0, 30])
    odd = track({"0": raw_mask(np.zeros((64, 96), bool)), "30": raw_mask(ring(shift=9))}, [0])
    objects = {BOWL: {EGO: ego, EXO: exo}, "knife_0": {EGO: odd, EXO: track({}, [])}, "nothing_0": {}}
    return {
        "scenario": "Cooking",
        "take_name": name,
        "object_names": {"annotation": [{"x": 1}]},
        "object_masks": objects,
    }


def write_raw(root, names=("cooking_1",), videos="frame_aligned_videos"):
    """Return the relations file. Each take has four masks; the exo's is four times the size of its video."""
    for name in names:
        for camera in (EGO, EXO, "aria01_1201-1"):
            write_video(root / "takes" / name / videos / f"{camera}.mp4", 31)
    streams = {"aria01": {"rgb": EGO, "slam-left": "aria01_1201-1"}, EXO: {"0": EXO}, "collage": {"0": "all"}}
    paths = {
        c: {k: {"relative_path": f"frame_aligned_videos/{v}.mp4"} for k, v in s.items()} for c, s in streams.items()
    }
    listed = [
        {"take_uid": f"uid-{name}", "take_name": name, "root_dir": f"takes/{name}", "frame_aligned_videos": paths}
        for name in (*names, "not_downloaded")
    ]
    save(root / "takes.json", listed)
    return save(root / "annotations/relations_val.json", {"annotations": {f"uid-{n}": raw_take(n) for n in names}})


def write_processed(root, uid="uid-1", exo_mask=None):
    """Return the take's annotation.json, which has three masks."""
    for camera in (EGO, EXO):
        write_frames(root / uid / camera, [0, 30, 60])
    ego = {str(frame): mask_to_rle(ring(shift=frame // 10)).to_coco() for frame in (0, 30)}
    exo = {"30": mask_to_rle(ring((256, 384)) if exo_mask is None else exo_mask).to_coco()}
    save(root / "split.json", {"train": [], "val": [], "test": [uid]})
    return save(root / uid / "annotation.json", {"masks": {BOWL: {EGO: ego, EXO: exo}}, "subsample_idx": [0, 30, 60]})


def captions(videos):
    """EgoMe's videos as the `*_cap.json` that SAVA-X's authors convert them to."""
    return {
        video.key: {
            "duration": video.duration,
            "timestamps": [[step.start, step.end] for step in video.steps],
            "sentences": [egome.describe(step) for step in video.steps],
            "view": video.view.title(),
            "source_video": video.file,
            **{name.lower(): video.extra[name] for name in ("Split", "Scene", "Action") if name in video.extra},
        }
        for video in videos
    }


def imported(workspace, path, **options):
    report = Importer(workspace, **options).from_path(path)
    assert not report.failures, report.failures
    return report


def labels(workspace):
    """Return each mask, or None for "not visible", by the names of its take, object and view, and its frame."""
    with workspace.project.read() as reader:
        return {
            (take.name, reader.object(place.object_id).name, reader.view(place.view_id).name, place.frame): label.rle
            for take in reader.takes()
            for place, label in reader.annotations(take.id)
        }


def views(workspace):
    with workspace.project.read() as reader:
        return {take.name: [(view.name, view.role) for view in reader.views(take.id)] for take in reader.takes()}


def put(workspace, object_name, view_name, frame, mask, how=How.DRAWN, take_id=1):
    """Label as a person or, by `how`, as a model. A `mask` of None is not visible, and "clear" clears."""
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "ann", "Edit")
        known = [thing.id for thing in writer.objects(take_id) if thing.name == object_name]
        object_id = known[0] if known else writer.add_object(step, object_name, "ann")
        view = next(view for view in writer.views(take_id) if view.name == view_name)
        rle = mask_to_rle(mask) if isinstance(mask, np.ndarray) else None
        state = State.SUGGESTED if how.by_model else State.ACCEPTED if rle else State.NOT_VISIBLE
        label = Annotation(state, rle, how, "a model" if how.by_model else "ann", "a model", 0.5)
        writer.put(step, [(Place(object_id, view.id, frame), None if isinstance(mask, str) else label)])
