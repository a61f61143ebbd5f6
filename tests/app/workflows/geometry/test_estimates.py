import numpy as np
import pytest

from app.errors import UserError
from app.workflows import geometry, takes
from app.workflows.geometry import calibration, estimates, footage
from model_zoo.geometry.estimation import fitting
from tests import studio
from tests.datasets import put
from tests.scenes import Person, photo_take

WALK = studio.walk(0)
CAMERAS = studio.cameras(4)


def take_of(workspace, folder, films):
    take_id = studio.filmed_take(workspace, folder, films)
    return take_id, [view.id for view in takes.describe_take(workspace, take_id).views[1:]]


def sure_matches(ids, places=WALK[::10, 2]):
    return [[studio.sighting(CAMERAS[view], ids[view], place) for view in (0, 1)] for place in places]


def films(count):
    return [studio.film(camera, WALK) for camera in CAMERAS[:count]]


@pytest.fixture
def fits(monkeypatch):
    """The number of matches that each fit was given."""
    counts, real = [], fitting.fit

    def fit(survey, matches):
        counts.append(sum(len(each.slack) for each in matches.values()))
        return real(survey, matches)

    monkeypatch.setattr(fitting, "fit", fit)
    return counts


@pytest.mark.parametrize("lens", [studio.FISHEYE, studio.PINHOLE], ids=lambda lens: lens.model)
def test_an_estimate_admits_right_places_and_refuses_wrong_ones(workspace, tmp_path, lens):
    cameras = studio.cameras(3, lens)
    take_id, ids = take_of(workspace, tmp_path, [studio.film(camera, WALK) for camera in cameras])
    rig = geometry.estimate(workspace, take_id)
    right, wrong = studio.verdicts(rig, dict(zip(ids, cameras, strict=True)))
    assert set(rig.cameras) == set(ids) and right > 0.97 and wrong < 0.2
    assert geometry.status_of(workspace, take_id).summary == "Estimated from the videos: cam1, cam2, cam3."


BAD_FILMS = {
    "another scene": lambda: studio.film(CAMERAS[2], studio.walk(1)),
    "two seconds late": lambda: studio.film(CAMERAS[2], np.roll(WALK, 2 * studio.RATE, axis=0)),
    "half a second late": lambda: studio.film(CAMERAS[2], np.roll(WALK, 2, axis=0)),
    "nobody": lambda: [studio.room(CAMERAS[2])] * len(WALK),
    "knocked": lambda: (
        studio.film(CAMERAS[2], WALK[:60])
        + studio.film(studio.camera_at(studio.STANDS[2], aim=(0.3, -0.3, 1)), WALK[60:])
    ),
    "carried": lambda: [studio.film(studio.camera_at(studio.STANDS[2], aim=limbs[0]), [limbs])[0] for limbs in WALK],
}


@pytest.mark.parametrize("fault", BAD_FILMS)
def test_a_camera_that_does_not_fit_is_left_out(workspace, tmp_path, fault):
    take_id, ids = take_of(workspace, tmp_path, [*films(2), BAD_FILMS[fault]()])
    assert set(geometry.estimate(workspace, take_id, sure_matches(ids)).cameras) == set(ids[:2])


def test_two_cameras_need_matches_that_confirm_them(workspace, tmp_path):
    take_id, ids = take_of(workspace, tmp_path, films(2))
    assert geometry.estimate(workspace, take_id) is None
    firsts, seconds = zip(*sure_matches(ids), strict=True)
    wrong = zip(firsts, (each._replace(y=0.1 * number) for number, each in enumerate(seconds)), strict=True)
    assert geometry.estimate(workspace, take_id, wrong) is None
    assert geometry.estimate(workspace, take_id, sure_matches(ids, WALK[::4, 2]))


def test_unrelated_videos_give_no_rig_and_are_not_tried_twice(workspace, tmp_path, fits):
    take_id, _ = take_of(workspace, tmp_path, [*films(1), BAD_FILMS["another scene"]()])
    assert [geometry.estimate(workspace, take_id) for _ in range(2)] == [None, None] and len(fits) == 1
    with pytest.raises(UserError, match="No estimate fits"):
        estimates.start_anew(workspace, take_id).wait()


def test_photos_give_no_rig(workspace, tmp_path):
    take_id = photo_take(workspace, tmp_path, exos=3)
    assert geometry.estimate(workspace, take_id) is None
    with pytest.raises(UserError, match="videos from two or more"):
        estimates.start_anew(workspace, take_id)


def test_videos_that_never_overlap_give_no_rig(workspace, tmp_path):
    take_id, ids = take_of(workspace, tmp_path, [film[:5] for film in films(2)])
    takes.set_offset(workspace, ids[1], 60)
    assert geometry.estimate(workspace, take_id) is None


def test_it_is_fitted_again_only_for_more_matches_or_another_offset(workspace, tmp_path, fits):
    take_id, ids = take_of(workspace, tmp_path, films(3))
    geometry.estimate(workspace, take_id)
    for frame in range(0, 100, 25):
        for view in (0, 1):
            put(workspace, "hand", f"cam{view + 1}", frame, studio.disc(CAMERAS[view], WALK[frame, 2]))
    groups = sure_matches(ids, WALK[::15, 0])
    for given in ((), (), groups, groups, ()):
        assert geometry.estimate(workspace, take_id, given)
    assert fits == [0, 4, 11]
    takes.set_offset(workspace, ids[1], 3)
    assert geometry.rig_of(workspace, take_id) is None and geometry.estimate(workspace, take_id) is None


def test_a_calibration_is_left_alone_and_a_removed_estimate_stays_away(workspace, tmp_path, fits):
    take_id, _ = take_of(workspace, tmp_path, films(3))
    file = studio.write_calibration(tmp_path / "rig.json", {"cam1": CAMERAS[0], "cam2": CAMERAS[1]})
    calibration.calibrate(workspace, take_id, [file])
    assert not geometry.estimate(workspace, take_id).estimated and not fits
    calibration.remove_calibration(workspace, take_id)
    assert geometry.estimate(workspace, take_id).estimated
    calibration.remove_calibration(workspace, take_id)
    assert geometry.estimate(workspace, take_id) is None
    estimates.start_anew(workspace, take_id).wait()
    assert geometry.rig_of(workspace, take_id).estimated


def test_a_click_starts_the_estimate_and_the_next_one_uses_it(workspace, tmp_path, squares):
    take_id, _ = take_of(workspace, tmp_path, films(3))
    Person(workspace, take_id).paint(40, 30)
    assert geometry.status_of(workspace, take_id).origin == "estimated"
    person = Person(workspace, take_id)
    person.paint(90, 30)
    assert all("seen" in person.annotation(view).extra for view in (1, 2)), "The matches were not weighed."


def test_a_long_take_is_read_only_in_part(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(footage, "_BURSTS", 5)
    walk = studio.walk(0, 300)
    take_id, _ = take_of(workspace, tmp_path, [studio.film(camera, walk) for camera in CAMERAS[:3]])
    read, real = [], workspace.frames.read
    monkeypatch.setattr(workspace.frames, "read", lambda *given, **more: read.append(given[1]) or real(*given, **more))
    assert geometry.estimate(workspace, take_id)
    assert len(read) < 300 and max(read) > 290
