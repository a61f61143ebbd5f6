"""A room with upright posts, in which a figure walks about, filmed by cameras whose calibration is known."""

from itertools import combinations

import cv2
import numpy as np

from app.formats.calibration import camera_to_info
from app.workflows.takes import create_take
from model_zoo.geometry import Camera, Lens, Sighting
from model_zoo.geometry.camera import inverted
from model_zoo.geometry.vectors import length, unit
from tests.datasets import save
from tests.media_files import write_picture, write_video

WIDTH, HEIGHT = 320, 180
RATE = 5
FISHEYE = Lens("fisheye", WIDTH, HEIGHT, (150.0, 150.0), (159.5, 89.5), (0.04, 0.05, -0.05, 0.02))
PINHOLE = Lens("pinhole", WIDTH, HEIGHT, (230.0, 230.0), (159.5, 89.5))
STANDS = (2.6, 0.3, 1.7), (-0.2, 2.8, 1.5), (-2.3, -1.2, 1.9), (0.9, -2.6, 1.4)
"""In metres, with z up."""
CUP = np.array([0.5, 0.3, 0.9])
_LIMBS = np.array([[0, 0, 1.6], [0, 0, 1.1], [0.35, 0, 1.1], [-0.35, 0, 1.1], [0.1, 0, 0.3], [-0.1, 0, 0.3]])


def camera_at(stand, aim=(0, 0, 1), lens=FISHEYE):
    ahead = unit(np.subtract(aim, stand, dtype=float))
    right = unit(np.cross(ahead, (0, 0, 1)))
    return Camera(lens, inverted(np.column_stack([right, np.cross(ahead, right), ahead, stand]))[None])


def cameras(count=3, lens=FISHEYE):
    return [camera_at(stand, lens=lens) for stand in STANDS[:count]]


def sighting(camera, view, place, radius=0.06, frame=0):
    offset = (camera.pose(frame) @ np.append(place, 1))[None]
    point = camera.lens.project(offset)
    return Sighting(view, frame, *point[0], radius / length(offset)[0] / camera.lens.radians_per_width(point)[0])


def pixel(camera, place):
    seen = sighting(camera, 0, place)
    return round(seen.x * WIDTH), round(seen.y * HEIGHT)


def disc(camera, place):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    return cv2.circle(mask, pixel(camera, place), round(sighting(camera, 0, place).radius * WIDTH), 1, -1) > 0


def room(camera):
    picture = np.full((HEIGHT, WIDTH, 3), 110, np.uint8)
    for number, angle in enumerate(np.linspace(0, 2 * np.pi, 40, endpoint=False)):
        post = [(5 * np.cos(angle), 5 * np.sin(angle), height, 1) for height in np.linspace(-1, 4, 12)]
        offsets = post @ camera.poses[0].T
        if (offsets[:, 2] > 1).all():
            points = np.int32(16 * camera.lens.project(offsets) * (WIDTH, HEIGHT))
            cv2.polylines(picture, [points], False, [40 + number * 67 % 170] * 3, 5, cv2.LINE_AA, 4)
    return picture


def walk(seed, moments=100):
    """Return where each limb is at each moment, T x 6 x 3."""
    random = np.random.default_rng(seed)

    def wander(shape, speed):
        rates, phases = random.uniform(0.3, 1, (3, *shape)) * speed, random.uniform(0, 7, (3, *shape))
        return np.sin(np.multiply.outer(np.arange(moments), rates) + phases).mean(axis=1)

    return _LIMBS + wander((1, 3), 0.3) * (1.4, 1.4, 0.2) + 0.3 * wander(_LIMBS.shape, 0.9)


def film(camera, limbs):
    background, frames = room(camera), []
    for places in limbs:
        frames.append(picture := background.copy())
        for place in places:
            seen = sighting(camera, 0, place, 0.12)
            cv2.circle(
                picture, (round(seen.x * WIDTH), round(seen.y * HEIGHT)), round(seen.radius * WIDTH), (250,) * 3, -1
            )
    return frames


def filmed_take(workspace, folder, films):
    """Its ego view is a photo, and each film is an exo view."""
    ego = write_picture(folder / "ego.png", films[0][0])
    videos = [write_video(folder / f"cam{number}.mp4", frames, fps=RATE) for number, frames in enumerate(films, 1)]
    return create_take(workspace, "studio", ego, videos, copy=False)


def photographed_take(workspace, folder, rig):
    """Return a take of one photo from each camera, the first being ego, and a file with their calibration."""
    named = {f"cam{number}": camera for number, camera in enumerate(rig)}
    first, *others = (write_picture(folder / f"{name}.png", room(camera)) for name, camera in named.items())
    return create_take(workspace, "studio", first, others, copy=False), write_calibration(folder / "rig.json", named)


def write_calibration(path, named):
    infos = {name: camera_to_info(camera).model_dump(exclude_none=True) for name, camera in named.items()}
    return save(path, {"cameras": infos})


def verdicts(rig, truth):
    """Take the true cameras by view. Return the shares of right pairs that fit, and of wrong thirds that do."""
    random, right, wrong = np.random.default_rng(0), [], []
    for place, other in random.uniform((-1, -1, 0.3), (1, 1, 1.7), (30, 2, 3)):
        seen = [sighting(camera, view, place) for view, camera in truth.items()]
        right += [rig.misfit(pair) <= 1 for pair in combinations(seen, 2)]
        last = seen[-1].view
        wrong.append(rig.misfit([*seen[:-1], sighting(truth[last], last, other)]) <= 1)
    return np.mean(right), np.mean(wrong)
