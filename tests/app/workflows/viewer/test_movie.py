import av
import numpy as np
import pytest

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import takes
from app.workflows.runtime.output import output_file
from app.workflows.viewer.colours import colour_of
from app.workflows.viewer.movie import export_movie
from tests.media_files import number_in, write_picture, write_video


def label(workspace, take_id, frames, state=State.ACCEPTED, mask=None):
    """By default, mask the ego view's bottom right corner, at four times its size. Return the colour that it gets."""
    if mask is None:
        mask = np.zeros((256, 384), bool)
        mask[180:, 250:] = True
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, "me", "Draw")
        thing, view = writer.add_object(step, "Café <b>"), writer.views(take_id)[0]
        annotation = Annotation(state, mask_to_rle(mask), How.DRAWN, "me")
        writer.put(step, [(Place(thing, view.id, frame), annotation) for frame in frames])
    return np.array(colour_of(thing))


def film(workspace, take_id, out, suggestions=False):
    """Return each frame's two halves, and the frame rate."""
    export_movie(workspace, take_id, out, suggestions, lambda *_: None)
    with av.open(str(out)) as container:
        frames = [np.split(frame.to_ndarray(format="rgb24"), 2, axis=1) for frame in container.decode(video=0)]
        return frames, container.streams.video[0].average_rate


def test_views_are_paired_by_time_with_masks_in_place(workspace, tmp_path):
    ego, exo = write_video(tmp_path / "a.mp4", 10, fps=10), write_video(tmp_path / "b.mp4", 4, fps=5)
    take_id = takes.create_take(workspace, "a", ego, [exo], copy=False)
    takes.set_offset(workspace, takes.describe_take(workspace, take_id).views[1].id, 0.31)
    colour = label(workspace, take_id, [4])
    frames, rate = film(workspace, take_id, tmp_path / "out.mp4")
    assert rate == 10
    assert [number_in(left) for left, _ in frames] == list(range(10))
    assert [number_in(right) if right[90].mean() > 20 else None for _, right in frames] == [None] * 3 + [
        0,
        0,
        1,
        1,
        2,
        2,
        3,
    ]
    blue = np.array([30, 30, 200])
    assert frames[4][0][310, 450] == pytest.approx(0.55 * blue + 0.45 * colour, abs=12)
    for untouched in (frames[4][0][310, 310], frames[4][1][310, 450], frames[5][0][310, 450]):
        assert untouched == pytest.approx(blue, abs=12)


def test_the_picture_waits_between_sparse_labels(workspace, tmp_path):
    video = write_video(tmp_path / "a.mp4", 9, fps=3)
    take_id = takes.create_take(workspace, "a", video, [video], copy=False)
    label(workspace, take_id, [0, 3, 6])
    frames, _ = film(workspace, take_id, tmp_path / "out.mp4")
    assert [number_in(left) for left, _ in frames] == [0, 0, 0, 3, 3, 3, 6, 7, 8]


def test_suggestions_show_only_when_asked_for(workspace, tmp_path):
    photo = write_picture(tmp_path / "a.png")
    take_id = takes.create_take(workspace, "a", photo, [photo], copy=False)
    label(workspace, take_id, [0], State.SUGGESTED)
    for suggestions in (False, True):
        frames, rate = film(workspace, take_id, tmp_path / "out.mp4", suggestions)
        assert len(frames) / rate == 2
        assert (np.abs(frames[0][0][310, 450].astype(int) - frames[0][1][310, 450]).max() > 15) == suggestions


def test_five_views_of_odd_shapes_fit_a_screen(workspace, tmp_path):
    sizes = [(141, 141), (333, 187), (187, 333), (999, 51), (3, 201)]
    photos = [write_picture(tmp_path / f"{w}.png", np.zeros((h, w, 3), np.uint8)) for w, h in sizes]
    export_movie(
        workspace,
        takes.create_take(workspace, "a", photos[0], photos[1:], False),
        tmp_path / "a.mp4",
        False,
        lambda *_: None,
    )
    with av.open(str(tmp_path / "a.mp4")) as container:
        assert next(container.decode(video=0)).width <= 1920


def test_a_missing_view_leaves_no_file(workspace, tmp_path):
    take_id = takes.create_take(workspace, "a", write_video(tmp_path / "a.mp4"), [], copy=False)
    (tmp_path / "a.mp4").unlink()
    with pytest.raises(UserError, match="moved or deleted"), output_file(tmp_path / "out/a.mp4") as draft:
        film(workspace, take_id, draft)
    assert not any((tmp_path / "out").iterdir())


def test_a_speck_of_a_large_mask_is_shown(workspace, tmp_path):
    photo = write_picture(tmp_path / "a.png")
    take_id = takes.create_take(workspace, "a", photo, [photo], copy=False)
    speck = np.zeros((2560, 3840), bool)
    speck[1920, 2880] = True
    label(workspace, take_id, [0], mask=speck)
    left, right = film(workspace, take_id, tmp_path / "out.mp4")[0][0]
    assert np.abs(left[268:273, 403:408].astype(int) - right[268:273, 403:408]).max() > 60
