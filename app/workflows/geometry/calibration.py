"""Reads calibration files, and gives their cameras to a take's views."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import egoexo4d_cameras, json_stream
from app.formats.calibration import CameraInfo, camera_to_info, info_to_camera
from app.formats.egoexo4d import is_ego
from app.formats.names import folded, printable
from app.masks.rle import same_proportions
from app.project import Reader, View, Writer
from app.workflows.geometry import stored
from app.workflows.runtime.workspace import Workspace
from model_zoo.geometry import Camera, Rig


@dataclass
class Calibration:
    source: str
    """The names of its files."""
    cameras: dict[str, Camera] = field(default_factory=dict)
    is_egoexo4d: bool = False
    take_name: str | None = None
    """The take that the file says it is of."""
    is_exported: bool = False
    """Whether it came with an export, which has a moving camera's poses only at its labels."""

    def add(self, name: str, info: CameraInfo) -> None:
        with _blaming(self.source, name):
            self.cameras[name] = info_to_camera(info)

    def for_views(self, views: Sequence[View]) -> tuple[Rig, list[str]]:
        """Return the cameras by view id, and a note on the views that have none."""
        found = {view.id: camera for view in views if (camera := self._camera_of(view))}
        if len(found) < 2:
            has, needs = ", ".join(self.cameras) or "none", ", ".join(view.name for view in views)
            raise UserError(f"{self.source} must have cameras for two or more of the views {needs}. It has: {has}.")
        lacking = ", ".join(view.name for view in views if view.id not in found)
        return Rig([found]), [f"{self.source} has no camera for {lacking}."] if lacking else []

    def _camera_of(self, view: View) -> Camera | None:
        names = [name for name in self.cameras if name == view.name]
        names = names or [name for name in self.cameras if folded(name) == folded(view.name)]
        if self.is_egoexo4d and not names and view.role == "ego":
            # The video of aria01 is aria01_214-1.
            glasses = [name for name in self.cameras if is_ego(name)]
            names = [name for name in glasses if view.name.startswith(name)] or glasses
        if len(names) != 1:
            return None
        camera = self.cameras[names[0]]
        if self.is_egoexo4d and view.height > view.width and camera.lens.width > camera.lens.height:
            camera = egoexo4d_cameras.upright(camera)
        lens = camera.lens
        if not same_proportions((lens.height, lens.width), (view.height, view.width)):
            sizes = f"{lens.width}x{lens.height}, but the upright picture is {view.width}x{view.height}"
            raise UserError(f"{self.source}: the camera {names[0]} is calibrated for {sizes}.")
        return camera


def read_calibration(files: Sequence[Path]) -> Calibration:
    """Read Crossview's own file, or any of Ego-Exo4D's three for one take."""
    by_suffix = {file.suffix.lower(): file for file in files}
    if len(by_suffix) < len(files) or by_suffix.keys() - {".json", ".csv", ".jsonl"} or by_suffix.keys() <= {".jsonl"}:
        raise UserError("Give a calibration's JSON file, a gopro_calibs.csv, or one of each.")
    found = Calibration(printable(" and ".join(file.name for file in files)), is_egoexo4d=True)
    try:
        if file := by_suffix.get(".json"):
            _add_json(found, file, by_suffix.get(".jsonl"))
        if file := by_suffix.get(".csv"):
            if not found.is_egoexo4d:
                raise UserError(f"{file.name} goes only with a camera_pose file: other cameras have another world.")
            found.cameras |= egoexo4d_cameras.read_gopro_table(file)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return found


def calibrate(workspace: Workspace, take_id: int, files: Sequence[Path]) -> list[str]:
    """Give the take these files' calibration, in place of any other. Return what a person may not expect."""
    workspace.require_admin("import")
    calibration = read_calibration(files)
    with workspace.project.write() as writer:
        take = writer.live_take(take_id)
        rig, notes = calibration.for_views(writer.views(take_id))
        stored.save(writer, take_id, "imported", rig, source=calibration.source)
    if calibration.take_name not in (None, take.name):
        notes.append(f"{calibration.source} says that it is of the take {printable(str(calibration.take_name))}.")
    return notes


def import_calibration(writer: Writer, take_id: int, calibration: Calibration) -> tuple[bool, list[str]]:
    """Like `calibrate`, but that it replaces only what came from the same files. Also say if anything changed."""
    earlier = stored.about(writer, take_id, "imported")
    if earlier and (calibration.is_exported or earlier.get("source") != calibration.source):
        return False, []
    rig, notes = calibration.for_views(writer.views(take_id))
    return stored.save(writer, take_id, "imported", rig, source=calibration.source), notes


def remove_calibration(workspace: Workspace, take_id: int) -> None:
    """Forget the imported cameras or, if there are none, the estimated ones.

    Importing the take's folder again does not bring the first back, nor does propagating the second.
    """
    workspace.require_admin("remove a calibration")
    with workspace.project.write() as writer:
        take = writer.live_take(take_id)
        kind = next((kind for kind in stored.KINDS if stored.about(writer, take_id, kind).get("stamp")), None)
        if kind is None:
            raise UserError(f"{take.name} has no calibration.")
        stored.save(writer, take_id, kind, None, removed=True)


def exported_camera(reader: Reader, view: View) -> CameraInfo | None:
    """Return the view's imported camera. A moving one has the poses of the frames that have labels."""
    imported = stored.load(reader, view.take_id, "imported")
    if not (camera := imported and imported.cameras.get(view.id)):
        return None
    tracks = () if camera.frames is None else reader.marks(view.take_id, view_id=view.id).values()
    info = camera_to_info(camera, {int(frame) for frames, _ in tracks for frame in frames})
    return info if info.world_to_camera else None


def _add_json(found: Calibration, file: Path, glasses: Path | None) -> None:
    document = json_stream.load(file, dict[str, Any])
    if "cameras" in document:
        infos = json_stream.checked(document["cameras"], dict[str, CameraInfo], f"{file}: cameras")
        found.is_egoexo4d = False
        for name, info in infos.items():
            found.add(name, info)
        return
    posed = {name: each for name, each in document.items() if isinstance(each, dict) and "camera_extrinsics" in each}
    if not posed:
        raise UserError(f'{file} is not a calibration: it has no "cameras", and is no camera_pose file of Ego-Exo4D.')
    found.take_name = json_stream.checked(document.get("metadata", {}), dict[str, Any], file).get("take_name")
    lens = egoexo4d_cameras.read_aria_lens(glasses) if glasses else None
    for name, fields in posed.items():
        # The glasses have no poses where they could not be located.
        if fields["camera_extrinsics"]:
            with _blaming(file.name, name):
                found.cameras[name] = egoexo4d_cameras.poses_to_camera(fields, lens)


@contextmanager
def _blaming(source: str, camera: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{source}: the camera {camera[:60]!r}: {str(error).rstrip('.')}.") from error
