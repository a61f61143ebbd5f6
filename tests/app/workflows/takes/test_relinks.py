import pytest

from app.errors import UserError
from app.workflows import takes
from app.workflows.takes.relinks import relink_folder, relink_view
from tests.media_files import number_in, numbered_frame, write_frames, write_picture, write_video

OTHER_CAMERA = [numbered_frame(number, tint=150) for number in range(30)]


def test_a_moved_video_is_relinked_only_to_the_same_footage(workspace, tmp_path):
    take_id = takes.create_take(workspace, "a", write_video(tmp_path / "a.mp4"), [], copy=False)
    (tmp_path / "a.mp4").unlink()
    (view,) = takes.describe_take(workspace, take_id).missing
    with pytest.raises(UserError, match=r"a\.mp4 has been moved or deleted\. Relink"):
        workspace.picture(view, 0)
    for path, cause in [
        (write_video(tmp_path / "other.mp4", OTHER_CAMERA), "shows something else"),
        (write_video(tmp_path / "short.mp4", 29), "29 frames, not 30"),
        (write_picture(tmp_path / "a.jpg"), "a picture, not a video"),
    ]:
        with pytest.raises(UserError, match=cause):
            relink_view(workspace, view.id, path)
    relink_view(workspace, view.id, write_video(tmp_path / "converted.mkv", codec="mpeg4"))
    assert number_in(workspace.picture(takes.describe_take(workspace, take_id).views[0], 17)) == 17


@pytest.mark.parametrize("given", ["disk", "disk/data"])
def test_a_moved_folder_is_relinked_as_a_whole(workspace, tmp_path, given):
    old = tmp_path / "data"
    for name in ("one", "two"):
        video, frames = write_video(old / name / "ego.mp4"), write_frames(old / name / "exo", [0, 10])
        takes.create_take(workspace, name, video, [frames], copy=False, fps=10)
    (tmp_path / "disk").mkdir()
    new = old.rename(tmp_path / "disk/data")
    write_video(new / "two/ego.mp4", OTHER_CAMERA[:1] * 30)
    write_video(new / "ego.mp4", [numbered_frame(0)] * 30)

    relinked = relink_folder(workspace, tmp_path / given)

    assert str(relinked) == "Relinked 3 of 4 missing views."
    assert "two/ego.mp4 is not the footage of ego" in relinked.problems[0]
    one, two = takes.list_takes(workspace)[0]
    assert [view.path for view in one.views] == [new / "one/ego.mp4", new / "one/exo"]
    assert [view.name for view in two.missing] == ["ego"]
    assert workspace.time_of(one.views[1], 10) == 1
