"""How well calibrated and estimated cameras tell right places from wrong ones, and what that does for a click.

A right group is one object's masks in `benchmarks.takes` at one moment. `cmu_bike06_2` has none, so it gets balls of 10
cm, within a metre of the wearer's chest, as its calibration shows them. A wrong one has a mask moved to a random place.
"""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from app.masks.rle import mask_to_rle, rle_to_mask
from app.project import Annotation, How, Place, State
from app.workflows import geometry
from app.workflows.annotate import suggestions
from app.workflows.geometry.calibration import read_calibration, remove_calibration
from app.workflows.geometry.sightings import Group
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import Listed, find_take
from benchmarks.takes import scores
from benchmarks.takes.truth import FRAME_RATE, NAMES, Take, Where
from model_zoo.arrays import Mask
from model_zoo.geometry import Rig, Sighting
from model_zoo.geometry.camera import position_of
from model_zoo.geometry.vectors import Floats, length, unit

_UNLABELLED = "cmu_bike06_2"
_BALLS = 100
_BALL_RADIUS = 0.05
_HEAD_TO_CHEST = np.array([0, 0, -0.5])
_WRONG_PLACES = 10


def main(data: Path) -> None:
    takes = [Take(data, name) for name in NAMES]
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        for source in {take.folder for take in takes}:
            Importer(workspace).from_path(source)
        print("| Take | Cameras | Seconds | Error: median | 90% | Right pairs fit | Groups | Wrong pairs | Thirds |")
        print("|---|---|---|---|---|---|---|---|---|")
        _cameras(workspace, listed := find_take(workspace, _UNLABELLED), list(_balls(listed, data)))
        clicks: list[dict[str, object]] = []
        for take in takes:
            listed = find_take(workspace, take.name)
            if is_calibrated := bool(geometry.rig_of(workspace, listed.take.id)):
                clicks += _clicks(workspace, listed, take)
            _cameras(workspace, listed, _labelled(listed, take), is_calibrated)
            if not is_calibrated:
                clicks += _clicks(workspace, listed, take)
    print()
    scores.report(pd.DataFrame(clicks))


def _cameras(workspace: Workspace, listed: Listed, groups: list[Group], judge_calibration: bool = False) -> None:
    """The take is left with an estimate, from its movement alone."""
    take = listed.take
    if rig := geometry.rig_of(workspace, take.id):
        if judge_calibration:
            print(f"| {take.name} | {len(rig.cameras)} calibrated | | {_figures(rig, groups)} |")
        remove_calibration(workspace, take.id)
    started = time.process_time()
    rig = geometry.estimate(workspace, take.id)
    seconds = time.process_time() - started
    count, figures = (len(rig.cameras), _figures(rig, groups)) if rig else (0, "")
    print(f"| {take.name} | {count} estimated | {seconds:.1f} | {figures} |")


def _figures(rig: Rig, groups: list[Group]) -> str:
    random = np.random.default_rng(0)
    groups = [[each for each in group if rig.knows(each.view, each.frame)] for group in groups]
    pairs = [list(pair) for group in groups for pair in combinations(group, 2)]
    larger = [group for group in groups if len(group) > 2]

    def wrong(rights: list[Group]) -> list[Group]:
        places = ((group, random.random(2)) for group in rights * _WRONG_PLACES)
        return [[*group[:-1], group[-1]._replace(x=x, y=y)] for group, (x, y) in places]

    errors = np.quantile([_epipolar_error(rig, pair) for pair in pairs], (0.5, 0.9))
    tried = pairs, larger, wrong(pairs), wrong([group[:3] for group in larger])
    fits = [[rig.misfit(group) <= 1 for group in some] for some in tried]
    counts = [f"{sum(some)} of {len(some)}" for some in fits[:2]]
    return " | ".join([*(f"{each:.1f}°" for each in errors), *counts, *(f"{np.mean(some):.0%}" for some in fits[2:])])


def _epipolar_error(rig: Rig, pair: Group) -> float:
    """Return the mean of each ray's angle from the other's epipolar plane, in degrees."""
    poses = np.array([rig.cameras[each.view].pose(each.frame) for each in pair])
    own = np.concatenate([rig.cameras[each.view].lens.rays(np.array([[each.x, each.y]])) for each in pair])
    rays = np.einsum("nji,nj->ni", poses[..., :3], own)
    normals = unit(np.cross(np.diff(position_of(poses), axis=0), rays))
    return float(np.degrees(np.arcsin(abs((normals * rays[::-1]).sum(axis=1)))).mean())


def _labelled(listed: Listed, take: Take) -> list[Group]:
    ids, groups = {view.path.stem: view.id for view in listed.views}, defaultdict(list)
    for where, label in take.labels.items():
        if label.mask is not None:
            groups[where.second, where.name].append(
                Sighting.of_mask(ids[where.view], where.second * FRAME_RATE, label.mask)
            )
    return list(groups.values())


def _balls(listed: Listed, data: Path) -> Iterator[Group]:
    files = (data / "videos/people/wheel/annotations").rglob("*.json")
    (given,) = (each for each in (read_calibration([file]) for file in files) if each.take_name == _UNLABELLED)
    (heads,) = (position_of(camera.poses) for camera in given.cameras.values() if camera.frames is not None)
    rig, random = given.for_views(listed.views)[0], np.random.default_rng(0)
    for head in random.choice(heads, _BALLS):
        yield list(_ball(rig, head + _HEAD_TO_CHEST + random.uniform(-0.6, 0.6, 3)))


def _ball(rig: Rig, place: Floats) -> Iterator[Sighting]:
    for view, camera in rig.cameras.items():
        offset = camera.poses @ np.append(place, 1)
        if camera.lens.sees(unit(offset), np.zeros(1))[0]:
            point = camera.lens.project(offset)
            radii = _BALL_RADIUS / length(offset) / camera.lens.radians_per_width(point)
            yield Sighting(view, 0, point[0, 0], point[0, 1], radii[0])


def _clicks(workspace: Workspace, listed: Listed, take: Take) -> Iterator[dict[str, object]]:
    """Match from each true ego mask, as a new object, without the cameras and with them."""
    for where, label in take.labels.items():
        if where.view == take.ego and label.mask is not None:
            with patch.object(geometry, "rig_of", return_value=None):
                without = _click(workspace, listed, where, label.mask)
            for code, found in {
                "no geometry": without,
                "geometry": _click(workspace, listed, where, label.mask),
            }.items():
                labelled = {key: found[key] for key in found if key in take.labels}
                yield from (row | {"code": code} for row in scores.rows(take, labelled))


def _click(workspace: Workspace, listed: Listed, where: Where, mask: Mask) -> dict[Where, scores.Result]:
    ego, *exos = listed.views
    frame = where.second * FRAME_RATE
    with workspace.project.write() as writer:
        step = writer.begin_step(listed.take.id, "benchmark", "click")
        object_id = writer.add_object(step, where.name)
        writer.put(
            step,
            [(Place(object_id, ego.id, frame), Annotation(State.ACCEPTED, mask_to_rle(mask), How.DRAWN, "benchmark"))],
        )
    suggestions.match(workspace, step, object_id, {view.id: frame for view in listed.views}, ego.id)
    for job in workspace.jobs.recent():
        job.wait()
    with workspace.project.read() as reader:
        found = {
            where._replace(view=view.path.stem): reader.annotation(Place(object_id, view.id, frame)) for view in exos
        }
    return {
        key: scores.Result(rle_to_mask(each.rle) if each.rle else None, each.doubtful)
        for key, each in found.items()
        if each
    }
