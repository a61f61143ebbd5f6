"""Whole commands, from files to files and to a project. The masks are noise, so they are only counted."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import crossview
from app.cli import cli
from app.formats.png import write_mask
from app.masks.rle import mask_to_rle
from app.media.encoder import write_mp4
from app.project import Annotation, How, Place, State
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from benchmarks.gpu_check.bench import Bench, Outputs
from benchmarks.gpu_check.film import Film
from benchmarks.gpu_check.networks import dino_weights, sam_weights

_FPS = 2


def track_and_propagate(bench: Bench) -> Outputs:
    folder, sam = Path(mkdtemp(dir=bench.folder)), str(sam_weights(bench, "small"))
    frames, size = (12, (1280, 720)) if bench.is_timed else (2, (320, 240))
    film, ego, exo = Film(1, *size), folder / "ego.mp4", folder / "exo.mp4"
    for path, view in (ego, film), (exo, Film(3, *size, seed=1)):
        write_mp4(path, map(view.picture, range(frames)), size, _FPS, {})

    write_mask(folder / "first.png", film.mask(0, 0))
    options = "--mask", folder / "first.png", "--out", folder / "masks", "--checkpoint", sam, "--device", bench.device
    bench.time(f"track, {frames} frames", partial(_run, "track", ego, *options))
    _require(len(list((folder / "masks").glob("*.png"))), frames)

    with Workspace(project := folder / "project") as workspace:
        features = str(dino_weights(bench, "base"))
        workspace.models.choose(device=str(bench.device), matcher="zeroshot", segmenter=sam, features=features)
        take_id = create_take(workspace, "discs", ego, [exo], copy=False)
        with workspace.project.write() as writer:
            step = writer.begin_step(take_id, "check", "labels")
            place = Place(writer.add_object(step, "disc"), writer.views(take_id)[0].id, 0)
            given = Annotation(State.ACCEPTED, mask_to_rle(film.mask(0, 0)), How.IMPORTED, "check")
            writer.put(step, [(place, given)])
    bench.time("propagate, in two such views", partial(_run, "propagate", "discs", "--project", project))
    with crossview.open(project) as opened:
        _require(len(list(opened.take("discs").masks(state="all"))), 2 * frames)
    return {}


def _run(*arguments: object) -> None:
    """Its progress would break up the report."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        cli(list(map(str, arguments)), standalone_mode=False)


def _require(masks: int, expected: int) -> None:
    if masks != expected:
        raise AssertionError(f"There are {masks} masks, not {expected}.")
