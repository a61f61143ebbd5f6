import numpy as np
import pytest
from pycocotools.coco import COCO

from app.masks.rle import mask_to_rle
from app.project import State
from app.workflows.exporting import export
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from tests.datasets import imported, labels, load, put, ring, save, views, write_coco
from tests.media_files import number_in, numbered_frame, write_frames, write_picture, write_video


def square(left, side=10):
    mask = np.zeros((64, 96), bool)
    mask[20 : 20 + side, left : left + side] = True
    return mask


def listing(names, rows, **more):
    """Each row is an image's place in `names`, a mask, and further fields."""
    annotations = [
        {"id": number, "image_id": image, "category_id": 1, "segmentation": mask_to_rle(mask).to_coco(), **fields}
        for number, (image, mask, fields) in enumerate(rows, 1)
    ]
    images = [{"id": number, "file_name": name, "width": 96, "height": 64} for number, name in enumerate(names)]
    return {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "cup"}], **more}


def tracks(workspace, take_id=1):
    """Return each object's masks by frame, oldest object first."""
    with workspace.project.read() as reader:
        return [
            {place.frame: label.rle for place, label in reader.annotations(take_id, thing.id)}
            for thing in reader.objects(take_id)
        ]


def encoded(*given):
    return [{frame: None if mask is None else mask_to_rle(mask) for frame, mask in each.items()} for each in given]


@pytest.mark.parametrize(
    ("file", "names", "on_disk", "found"),
    [
        ("a.json", ["kitchen/1.jpg", "garage/1.jpg"], ["kitchen/1.jpg"], ["kitchen/1.jpg"]),
        ("a.json", ["garage/1.jpg"], ["kitchen/1.jpg"], []),
        ("a.json", ["garage/cam/1.jpg"], ["kitchen/cam/1.jpg"], []),
        ("a.json", ["kitchen/1.jpg", "garage/1.jpg"], ["images/1.jpg"], []),
        ("a.json", ["kitchen/1.jpg", "1.jpg"], ["images/kitchen/1.jpg"], ["images/kitchen/1.jpg"]),
        ("train/a.json", ["1.jpg"], ["valid/1.jpg"], []),
        ("annotations/instances_train.json", ["1.jpg"], ["train/2.jpg", "val/1.jpg"], []),
        ("annotations/instances_val.json", ["1.jpg"], ["train/1.jpg"], ["train/1.jpg"]),
        ("annotations/val.json", ["1.jpg"], ["images/train/1.jpg", "images/val/1.jpg"], ["images/val/1.jpg"]),
        ("coco/a.json", ["1.jpg"], ["holiday/1.jpg"], ["holiday/1.jpg"]),
        ("a.json", ["/home/ann/garage/1.jpg"], ["garage/1.jpg", "kitchen/1.jpg"], ["garage/1.jpg"]),
        ("a.json", ["/data/upload/3/1.jpg"], ["images/1.jpg"], ["images/1.jpg"]),
    ],
)
def test_a_mask_never_lands_on_another_picture_of_the_same_name(workspace, tmp_path, file, names, on_disk, found):
    for name in on_disk:
        write_picture(tmp_path / "set" / name)
    save(tmp_path / "set" / file, listing(names, [(image, ring(), {}) for image in range(len(names))]))
    report = Importer(workspace).from_path(tmp_path / "set")
    with workspace.project.read() as reader:
        paths = [view.path for take in reader.takes() if reader.objects(take.id) for view in reader.views(take.id)]
    assert paths == [tmp_path / "set" / name for name in found]
    assert sum("is not in" in failure for failure in report.failures) == len(names) - len(found)


def import_cups(workspace, folder, *lefts):
    return imported(workspace, write_coco(folder, {"desk.jpg": [("cup", square(left)) for left in lefts]}))


@pytest.mark.parametrize(
    ("again", "expected"),
    [([50], [5, 50]), ([50, 5], [5, 50]), ([52, 6], [6, 52]), ([50, 80], [5, 50, 80]), ([5, 5, 50], [5, 50, 5])],
)
def test_a_repeat_gives_no_object_the_mask_of_another(workspace, tmp_path, again, expected):
    import_cups(workspace, tmp_path / "v1", 5, 50)
    report = import_cups(workspace, tmp_path / "v2", *again)
    assert tracks(workspace) == encoded(*({0: square(left)} for left in expected))
    assert ("kept 1 imported mask" in "".join(report.lines())) == (len(expected) > len(again))
    assert import_cups(workspace, tmp_path / "v2", *again).unchanged == 1


def test_a_repeat_knows_objects_that_a_person_redrew_renamed_or_deleted(workspace, tmp_path):
    import_cups(workspace, tmp_path / "v1", 5, 30, 50)
    put(workspace, "cup", "image", 0, square(80))
    with workspace.project.write() as writer:
        step = writer.begin_step(1, "ann", "Tidy")
        writer.edit_object(step, 2, deleted=True)
        writer.edit_object(step, 3, name="mug")
    import_cups(workspace, tmp_path / "v2", 51, 30, 5)
    assert tracks(workspace) == encoded({0: square(80)}, {0: square(51)})


def test_a_repeat_knows_objects_that_were_stored_by_their_place_in_the_list(workspace, tmp_path):
    import_cups(workspace, tmp_path / "v1", 5, 50)
    with workspace.project.write() as writer:
        step = writer.begin_step(1, "ann", "Rename")
        for number in (1, 2):
            writer.edit_object(step, number, name="mug", extra={"key": f"cup #{number}"})
    import_cups(workspace, tmp_path / "v2", 51)
    assert tracks(workspace) == encoded({0: square(5)}, {0: square(51)})


def test_two_projects_that_imported_different_versions_agree_on_the_objects(workspace, tmp_path):
    import_cups(workspace, tmp_path / "v1", 5, 50)
    with Workspace(tmp_path / "theirs") as theirs:
        import_cups(theirs, tmp_path / "v2", 50)
        assert imported(workspace, export(theirs, tmp_path / "out", "coco").path).unchanged == 1


FRAMES = [f"frame_{number:06}.png" for number in range(4)]


def cvat(track=None):
    return {"attributes": {"occluded": False} | ({} if track is None else {"track_id": track})}


def test_renumbered_tracks_of_another_download_keep_their_objects(workspace, tmp_path):
    first, second = ({frame: square(left + frame) for frame in range(3)} for left in (5, 50))
    for folder, given in ((tmp_path / "monday", [first, second]), (tmp_path / "friday", [second | {3: square(53)}])):
        write_frames(folder / "images", range(4), name="frame_{:06}.png")
        rows = [(frame, mask, cvat(number)) for number, track in enumerate(given) for frame, mask in track.items()]
        imported(workspace, save(folder / "annotations/instances_default.json", listing(FRAMES, rows)))
    assert tracks(workspace) == encoded(first, second | {3: square(53)})


@pytest.mark.parametrize("tracked", [cvat(0), {"track_id": "a"}, {"instance_id": 1}])
@pytest.mark.parametrize("footage", ["pictures", "video"])
def test_tracks_and_loose_shapes_are_one_take(workspace, tmp_path, tracked, footage):
    write_video(tmp_path / "set/clip.mp4", 4)
    if footage == "pictures":
        write_frames(tmp_path / "set/images/default", range(4), name="frame_{:06}.png")
    rows = [(frame, square(frame), tracked) for frame in range(3)] + [(frame, square(60), {}) for frame in (1, 2)]
    content = listing(FRAMES, rows)
    content["images"][0]["width"] = None
    save(tmp_path / "set/annotations/instances_default.json", content)
    assert len(imported(workspace, tmp_path / "set").new_takes) == 1
    assert tracks(workspace) == encoded({n: square(n) for n in range(3)}, {1: square(60)}, {2: square(60)})
    with workspace.project.read() as reader:
        (view,) = reader.views(1)
    assert view.path.is_file() == (footage == "video") and number_in(workspace.picture(view, 2)) == 2
    assert imported(workspace, tmp_path / "set").unchanged == 1


@pytest.mark.parametrize(
    ("numbers", "fields", "videos", "outcome"),
    [
        ([2, 3], cvat(), ["a"], 2),
        ([1, 2, 3, 4], {}, ["a"], 0),
        ([2, 3], {}, ["a"], "counted from 0 or from 1"),
        ([0, 1], cvat(), ["a", "b"], "may be frames of"),
    ],
)
def test_frames_of_a_video_are_never_guessed(workspace, tmp_path, numbers, fields, videos, outcome):
    for name in videos:
        write_video(tmp_path / f"set/{name}.mp4", 4)
    content = listing([f"frame_{number:06}.png" for number in numbers], [(0, ring(), fields)])
    report = Importer(workspace).from_path(save(tmp_path / "set/coco.json", content))
    if isinstance(outcome, str):
        assert outcome in report.failures[0] and not views(workspace)
    else:
        assert tracks(workspace) == encoded({outcome: ring()})


@pytest.mark.parametrize(
    ("sizes", "ids"), [([96, 80, 64], [1, 1, 1]), ([96, 96, 96], [1, 2, 3]), ([96, 96, 96], [-1, -1, -1])]
)
def test_numbered_photos_are_not_taken_for_frames(workspace, tmp_path, sizes, ids):
    names = [f"2011_{number:06}.jpg" for number in (3, 6, 25)]
    rows = [(at, ring((64, size)), {"instance_id": id_}) for at, (size, id_) in enumerate(zip(sizes, ids, strict=True))]
    content = listing(names, rows)
    for image, size in zip(content["images"], sizes, strict=True):
        write_picture(tmp_path / "set/JPEGImages" / image["file_name"], numbered_frame(0, (size, 64)))
        image["width"] = size
    assert len(imported(workspace, save(tmp_path / "set/coco.json", content)).new_takes) == 3


def test_sa_1b(workspace, tmp_path):
    for number in (7, 8):
        image = {"image_id": number, "width": 96, "height": 64, "file_name": f"sa_{number}.jpg"}
        rows = [{"id": n, "segmentation": mask_to_rle(square(n)).to_coco(), "predicted_iou": 0.9} for n in (5, 50)]
        save(
            write_picture(tmp_path / "set" / image["file_name"]).with_suffix(".json"),
            {"image": image, "annotations": rows},
        )
    assert imported(workspace, tmp_path / "set").masks == 4 and list(views(workspace)) == ["sa_7", "sa_8"]
    assert tracks(workspace, 2) == encoded({0: square(5)}, {0: square(50)})


def test_youtube_vis(workspace, tmp_path):
    content = {"videos": [], "annotations": [], "categories": [{"id": 4, "name": "cup"}]}
    for id_, name in enumerate(("a1", "b2")):
        write_frames(tmp_path / "set/train/JPEGImages" / name, (0, 5, 10), name="{:05}.jpg")
        content["videos"].append({"id": id_, "file_names": [f"{name}/{number:05}.jpg" for number in (0, 5, 10)]})
        masks = [None, mask_to_rle(square(id_)).to_coco(), None]
        content["annotations"].append({"id": id_, "video_id": id_, "category_id": 4, "segmentations": masks})
    imported(workspace, save(tmp_path / "set/train.json", content))
    assert list(views(workspace)) == ["a1", "b2"]
    assert tracks(workspace, 2) == encoded({0: None, 5: square(1), 10: None})


def test_a_score_makes_a_suggestion_that_a_repeat_updates(workspace, tmp_path):
    write_picture(tmp_path / "set/a.jpg")
    for left, score in ((5, None), (5, 0.4), (6, 0)):
        content = listing(["a.jpg"], [(0, square(left), {"score": score}), (0, square(50), {"score": None})])
        report = imported(workspace, save(tmp_path / "set/found.json", content))
    with workspace.project.read() as reader:
        made = [(label.state, label.score, label.author) for _, label in reader.annotations(1)]
    assert made == [(State.SUGGESTED, 0, "found.json"), (State.ACCEPTED, None, "found.json")]
    assert tracks(workspace) == encoded({0: square(6)}, {0: square(50)}) and "is a suggestion" in report.lines()[1]


def test_a_file_in_a_regional_encoding_is_refused_with_that_cause(workspace, tmp_path):
    file = write_coco(tmp_path / "set", {"a.jpg": [("cup", ring())]})
    file.write_bytes(file.read_text().replace("cup", "杯子").encode("gbk"))
    assert "Save it as UTF-8" in Importer(workspace).from_path(tmp_path / "set").failures[0] and not labels(workspace)


def category_ids(workspace, out, takes=None):
    coco = COCO(export(workspace, out, "coco", takes).path)
    used = {coco.cats[row["category_id"]]["name"]: row["category_id"] for row in coco.anns.values()}
    return used, [(each["id"], each["name"]) for each in coco.cats.values()]


def import_with_ids(workspace, folder, ids, used):
    write_picture(folder / f"{folder.name}.jpg")
    content = listing([f"{folder.name}.jpg"], [(0, square(9 * id_), {"category_id": id_}) for id_ in used])
    return imported(
        workspace, save(folder / "coco.json", content | {"categories": [{"id": i, "name": n} for i, n in ids]})
    )


def test_every_export_has_the_ids_of_the_input(workspace, tmp_path):
    ids = [(0, "cup"), (3, "cup"), (5, "unused"), (7, "knife")]
    import_with_ids(workspace, tmp_path / "a", ids, [3])
    import_with_ids(workspace, tmp_path / "b", ids, [7, 3])
    assert category_ids(workspace, tmp_path / "a.json", [1]) == ({"cup": 3}, ids)
    assert category_ids(workspace, tmp_path / "b.json", [2]) == ({"knife": 7, "cup": 3}, ids)


def test_an_id_once_exported_never_changes_or_means_another_name(workspace, tmp_path):
    import_with_ids(workspace, tmp_path / "a", [(1, "cup")], [1])
    put(workspace, "pan", "image", 0, ring())
    put(workspace, "lid", "image", 0, ring())
    assert category_ids(workspace, tmp_path / "1.json")[0] == {"cup": 1, "pan": 2, "lid": 3}
    with workspace.project.write() as writer:
        writer.edit_object(writer.begin_step(1, "ann", "Rename"), 2, name="wok")
    report = import_with_ids(workspace, tmp_path / "b", [(1, "fork"), (2, "cup"), (6, "jar")], [1, 2, 6])
    assert "other ids for fork, cup" in report.lines()[1]
    assert category_ids(workspace, tmp_path / "2.json")[1] == [
        (1, "cup"),
        (3, "lid"),
        (6, "jar"),
        (7, "wok"),
        (8, "fork"),
    ]
    assert load(tmp_path / "2.json")["categories"][0].keys() == {"id", "name", "supercategory"}
