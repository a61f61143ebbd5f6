"""A folder that is imported again, or whose footage the project has already."""

import shutil

import pytest

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.media import probe
from app.workflows import takes
from app.workflows.importing import Importer
from app.workflows.takes.identity import derived_uid, fingerprint
from tests.app.workflows.importing.test_archives import write_pairs
from tests.app.workflows.importing.test_clip_sets import CORNER, write_map
from tests.app.workflows.importing.test_layouts import film, rigs
from tests.datasets import imported, labels, put, ring, save
from tests.media_files import numbered_frame, write_frames, write_picture


def places(workspace):
    return sorted(place[1:] for place in labels(workspace))


def packed(folder):
    return folder.with_name(shutil.make_archive(folder, "zip", folder).rpartition("/")[2])


def made_on_the_page(workspace, root, copy=True):
    film(root, "a.mp4 b.mp4")
    return takes.create_take(workspace, "Kitchen", root / "a.mp4", [root / "b.mp4"], copy)


def imported_as_views(workspace, name, paths):
    """Store a take as the first release did for any few items of one folder: the first is ego."""
    uid = derived_uid("folder", name, sorted(map(fingerprint, paths)))
    with workspace.project.write() as writer:
        take_id = writer.add_take(name, None, uid)
        for position, path in enumerate(paths):
            takes.add_view(writer, take_id, path.stem, "exo" if position else "ego", probe(path))
    return take_id


@pytest.mark.parametrize("copy", [True, False])
def test_masks_beside_the_same_footage_join_a_take_made_on_the_page(workspace, tmp_path, copy):
    made_on_the_page(workspace, tmp_path / "first", copy)
    put(workspace, "cup", "a", 0, CORNER)
    root = film(tmp_path / "set", "masks/ego/1.png masks/exo/pan/2.png")
    save(root / "names.json", {"1": "cup"})
    for old, new in (("a", "ego"), ("b", "exo")):
        shutil.copy(tmp_path / f"first/{old}.mp4", root / f"{new}.mp4")
    assert imported(workspace, root).updated == 1 and imported(workspace, root).unchanged == 1
    assert rigs(workspace) == {"Kitchen": "*a b"}
    assert places(workspace) == [("cup", "a", 0), ("cup", "a", 1), ("pan", "b", 2)]
    assert takes.describe_take(workspace, 1).objects == 2


@pytest.mark.parametrize(
    ("files", "given"),
    [
        ("masks/b/2.png", ""),
        ("masks/b/2.png", "masks"),
        ("masks/b/2.png", "masks/b"),
        ("x/b/2.png", "zip"),
        ("b_masks/2.png", ""),
    ],
)
def test_masks_without_footage_join_the_take_that_is_named(workspace, tmp_path, files, given):
    take_id = made_on_the_page(workspace, tmp_path / "first")
    root = film(tmp_path / "set", files)
    report = imported(workspace, packed(root) if given == "zip" else root / given, take_id=take_id)
    assert places(workspace) == [("Object 1", "b", 2)] and len(report.lines()) == 1


@pytest.mark.parametrize("file", ["kitchen/masks/b/cup/2.png", "masks/Kitchen/b/cup/2.png"])
def test_a_folder_can_name_the_take_of_its_masks(workspace, tmp_path, file):
    made_on_the_page(workspace, tmp_path / "first")
    imported(workspace, film(tmp_path / "set", file))
    assert places(workspace) == [("cup", "b", 2)]


def test_masks_do_not_go_to_a_take_that_only_shares_their_folders_name(workspace, tmp_path):
    imported(workspace, film(tmp_path / "a/take1", "side.mp4"))
    files = "ego/take1.mp4 exo/take1.mp4 exo/masks/take1/0.png lost/take1/masks/1.png"
    assert "lost/take1/masks/1.png" in imported(workspace, film(tmp_path / "b", files)).lines()[1]
    assert places(workspace) == [("Object 1", "exo", 0)]


def test_masks_that_name_no_view_fit_only_a_take_of_one(workspace, tmp_path):
    two = made_on_the_page(workspace, tmp_path / "first")
    tracked = film(tmp_path / "out", "00000.png 00001.png")
    with pytest.raises(UserError, match="has them in a/, b/"):
        Importer(workspace, take_id=two).from_path(tracked)
    one = takes.create_take(workspace, "One", tmp_path / "first/a.mp4", [], copy=False)
    assert Importer(workspace, take_id=one).from_uploads(sorted(tracked.iterdir())).masks == 2


def test_two_takes_of_the_same_footage_are_not_chosen_between(workspace, tmp_path):
    for _ in range(2):
        made_on_the_page(workspace, tmp_path / "set")
    report = Importer(workspace).from_path(film(tmp_path / "set", "masks/a/0.png"))
    assert "both have this footage" in report.failures[0] and not labels(workspace)


@pytest.mark.parametrize("way", ["in place", "moved", "packed"])
def test_cameras_that_are_added_join_the_take(workspace, tmp_path, way):
    root = film(tmp_path / "here/set", "cam1.mp4 cam2/")
    imported(workspace, packed(root) if way == "packed" else root)
    takes.rename(workspace, 1, "Tea")
    for added in ("ego.mp4", "cam3.mp4 masks/cam3/1.png"):
        if way == "moved":
            root = root.rename(root.with_name(f"{root.name}-moved"))
        film(root, added)
        assert imported(workspace, packed(root) if way == "packed" else root).updated == 1
    assert rigs(workspace) == {"Tea": "*ego cam1 cam2 cam3"} and places(workspace) == [("Object 1", "cam3", 1)]
    assert not takes.describe_take(workspace, 1).missing


def test_a_camera_that_is_renamed_or_deleted_makes_no_second_take(workspace, tmp_path):
    root = film(tmp_path / "set", "ego.mp4 exo1.mp4 exo2.mp4")
    imported(workspace, root)
    (root / "exo1.mp4").rename(root / "side.mp4")
    imported(workspace, root)
    (root / "exo2.mp4").unlink()
    imported(workspace, root)
    imported(workspace, root / "ego.mp4")
    assert rigs(workspace) == {"set": "*ego exo1 exo2"}
    assert [view.name for view in takes.describe_take(workspace, 1).missing] == ["exo2"]


def test_frames_that_are_added_join_their_view(workspace, tmp_path):
    root = film(tmp_path / "set", "ego/ exo/")
    imported(workspace, root)
    write_frames(root / "ego", [3, 4], name="{:05d}.jpg")
    assert imported(workspace, film(root, "masks/ego/00004.png")).updated == 1
    assert [view.frame_count for view in takes.describe_take(workspace, 1).views] == [5, 3]
    assert imported(workspace, root).unchanged == 1


def test_frames_that_were_cut_again_at_another_rate_are_other_footage(workspace, tmp_path):
    for frame in range(3):
        write_picture(tmp_path / f"set/ego/{frame}.jpg", numbered_frame(2 * frame))
    imported(workspace, tmp_path / "set")
    write_frames(tmp_path / "set/ego", range(6))
    assert imported(workspace, tmp_path / "set").new_takes == [2]
    assert takes.describe_take(workspace, 1).frames == 3


def test_cameras_that_an_earlier_version_took_for_frames_are_found(workspace, tmp_path):
    root = film(tmp_path / "set", " ".join(f"cam{number}.jpg" for number in range(17)))
    imported_as_views(workspace, "set", [root])
    assert imported(workspace, root).unchanged == 1


def test_takes_that_share_one_camera_stay_apart(workspace, tmp_path):
    for name in ("ann", "bob"):
        film(tmp_path / "day" / "set", "exo.mp4")
        shutil.move(film(tmp_path, f"{name}.mp4") / f"{name}.mp4", tmp_path / "day/set/ego.mp4")
        assert len(imported(workspace, packed(tmp_path / "day/set")).new_takes) == 1


def test_a_take_from_an_earlier_version_is_found_and_keeps_its_ego(workspace, tmp_path):
    root = film(tmp_path / "set", "cam1.mp4 cam2.mp4")
    imported_as_views(workspace, "set", sorted(root.iterdir()))
    assert imported(workspace, root).unchanged == 1
    assert "ego is added as an exo view" in imported(workspace, film(root, "ego.mp4")).lines()[1]
    assert rigs(workspace) == {"set": "*cam1 cam2 ego"}


@pytest.mark.parametrize(
    ("files", "folders", "now"),
    [
        ("ego/take1.mp4 ego/take2.mp4 exo/take1.mp4 exo/take2.mp4", "ego exo", 2),
        ("JPEGImages/bear/ JPEGImages/camel/ JPEGImages/dog/", "JPEGImages", 3),
        ("ego/take1.mp4 ego/take2.mp4 exo/take1.mp4", "ego exo", 2),
        ("card/GX010042.MP4 card/GX020042.MP4", "card", 2),
        ("ann/tea.mp4 ann/soup.mp4 bob/tea.mp4 bob/soup.mp4", "ann bob", 0),
    ],
)
def test_footage_that_an_earlier_version_grouped_wrongly_is_not_doubled(workspace, tmp_path, files, folders, now):
    root = film(tmp_path / "set", files)
    old = [imported_as_views(workspace, name, sorted((root / name).iterdir())) for name in folders.split()]
    before = rigs(workspace)
    for path in (root, packed(root)):
        report = imported(workspace, path)
        assert report.unchanged == len(old) and "grouped otherwise" in report.lines()[-1]
    assert rigs(workspace) == before
    for take_id in old:
        takes.set_removed(workspace, take_id, True)
    assert len(Importer(workspace).from_path(root).new_takes) == now


def test_a_deleted_mask_file_takes_its_label_along_until_it_is_back(workspace, tmp_path):
    files = "masks/ego/0.png masks/ego/1.png masks/ego/2.png masks/exo/cup/0.png"
    root = film(tmp_path / "all/set", f"ego.mp4 exo.mp4 {files}")
    imported(workspace, root.parent)
    put(workspace, "Object 1", "ego", 2, CORNER)
    for file in files.split()[1:]:
        (root / file).unlink()
    assert "removed 2 labels" in imported(workspace, root).lines()[1]
    assert places(workspace) == [("Object 1", "ego", 0), ("Object 1", "ego", 2)]
    assert imported(workspace, film(root, files)).masks == 2
    assert labels(workspace)["set", "Object 1", "ego", 2] == mask_to_rle(CORNER)


def test_an_object_that_was_painted_out_of_a_map_goes_too(workspace, tmp_path):
    write_pairs(tmp_path / "set")
    for content in ({1: ring(), 2: CORNER}, {1: ring()}):
        write_map(tmp_path / "set/s/ego.png", content)
        imported(workspace, tmp_path / "set")
    assert places(workspace) == [("Object 1", "ego", 0), ("Object 1", "exo", 0)]


def test_no_other_import_takes_masks_away(workspace, tmp_path):
    root = film(tmp_path / "set", "JPEGImages/tea/ Annotations/tea/00000.png Annotations/tea/00001.png")
    imported(workspace, root)
    imported(workspace, film(tmp_path / "more", "Annotations/tea/00002.png"), take_id=1)
    bare = film(tmp_path / "copy/set", "JPEGImages/tea/")
    (root / "Annotations/tea/00001.png").write_text("damaged")
    for path in (root / "JPEGImages/tea", bare, packed(bare), root):
        assert "kept" in " ".join(imported(workspace, path, skip_bad_labels=True).lines())
        assert len(labels(workspace)) == 3
    shutil.rmtree(root)
    for _ in range(2):
        assert "kept 3 imported masks" in imported(workspace, bare).lines()[1]
