"""Finds the calibration that lies with a take."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from app.errors import UserError
from app.formats import json_stream
from app.workflows.importing.tree import Tree


class CalibrationFiles:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._poses_in = cache(self._list_poses)

    def of_take(self, folder: Path) -> list[Path]:
        tree = self._tree
        if own := tree.find(folder, "calibration.json"):
            return [own]
        # The download has takes/<take> beside annotations/, and its footage may be kept apart as the media folder.
        roots = [root for root in (*folder.parents[1:2], tree.root) if any(map(root.is_relative_to, tree.roots))]
        poses = next(filter(None, (self._poses_in(root).get(folder.name) for root in roots)), None)
        glasses = poses and tree.find(folder, "trajectory/online_calibration.jsonl")
        return [file for file in (poses, tree.find(folder, "trajectory/gopro_calibs.csv"), glasses) if file]

    def _list_poses(self, root: Path) -> dict[str, Path]:
        """Return each take's `camera_pose` file by the take's name, which is at the file's start."""
        tree, files = self._tree, {}
        for split in ("train", "val", "test"):
            folder = tree.find(root, f"annotations/ego_pose/{split}/camera_pose")
            for file in tree.listing(folder).files_like({".json"}) if folder and folder.is_dir() else ():
                with suppress(UserError):
                    files[str(next(json_stream.items(tree.confined(file), "metadata.take_name"), ""))] = file
        return files
