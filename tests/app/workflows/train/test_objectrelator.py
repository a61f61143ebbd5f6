import json
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import takes
from app.workflows.takes.pairs import project_pairs
from model_zoo import ModelError, load_matcher
from tests.media_files import number_in, write_frames, write_video
from tests.model_zoo.objectrelator.checkpoints import write_tiny

BOX = np.zeros((64, 96), bool)
BOX[10:40, 20:60] = True
ACCEPTED = Annotation(State.ACCEPTED, mask_to_rle(BOX), How.DRAWN, "ann")


def add_take(workspace, ego, exo, marks, split=None, name="cutting board_0"):
    """`marks` holds (0 for ego or 1 for exo, frame, annotation)."""
    take_id = takes.create_take(workspace, "kitchen", ego, [exo], copy=False, split=split)
    with workspace.project.write() as writer:
        step, views = writer.begin_step(take_id, "ann", "Draw"), writer.views(take_id)
        thing = writer.add_object(step, name, "ann")
        writer.put(step, [(Place(thing, views[view].id, frame), mark) for view, frame, mark in marks])
    return views


@pytest.fixture
def frames(tmp_path):
    return write_frames(tmp_path / "ego"), write_frames(tmp_path / "exo")


@pytest.fixture
def command(workspace, frames, tmp_path):
    for count in (4, 1):
        add_take(workspace, *frames, [(view, frame, ACCEPTED) for view in (0, 1) for frame in range(count)])
    options = ["--project", workspace.project.folder, "--checkpoint", write_tiny(tmp_path / "tiny")]
    return ["train", *map(str, options), "--epochs", "1", "--batch-size", "2"]


def test_pairs_are_accepted_in_both_views_and_never_from_val_or_test(workspace, frames):
    suggested = Annotation(State.SUGGESTED, ACCEPTED.rle, How.MATCHED, "zeroshot")
    hidden = Annotation(State.NOT_VISIBLE, None, How.DRAWN, "ann")
    marks = [*((0, frame, ACCEPTED) for frame in range(4)), (1, 0, suggested), (1, 1, hidden), (1, 2, ACCEPTED)]
    for split in (None, "val", "test", "train"):
        add_take(workspace, *frames, marks, split)
    first, second = project_pairs(workspace)
    assert first.take != second.take
    assert (first.texts, number_in(first.query.image()), number_in(first.target.image())) == (("cutting board",), 2, 2)
    assert np.array_equal(first.target.masks(), [BOX])


def test_views_are_paired_by_time(workspace, tmp_path):
    ego, exo = write_video(tmp_path / "ego.mp4", 40, fps=30), write_video(tmp_path / "exo.mp4", 20, fps=10)
    views = add_take(workspace, ego, exo, [(0, 30, ACCEPTED), (1, 5, ACCEPTED), (1, 10, ACCEPTED)])
    takes.set_offset(workspace, views[1].id, 0.5)
    (pair,) = project_pairs(workspace)
    assert (number_in(pair.query.image()), number_in(pair.target.image())) == (30, 5)


def test_a_speck_in_a_larger_mask_survives(workspace, frames):
    speck = np.zeros((640, 960), bool)
    speck[101, 201] = True
    imported = Annotation(State.ACCEPTED, mask_to_rle(speck), How.IMPORTED, "file")
    add_take(workspace, *frames, [(0, 0, imported), (1, 0, ACCEPTED)])
    assert np.argwhere(project_pairs(workspace)[0].query.masks()[0]).tolist() == [[10, 20]]


def test_the_command_trains_on_the_project(workspace, command):
    result = CliRunner().invoke(cli, [*command, "--direction", "exo2ego", "--no-xobjalign"], catch_exceptions=False)
    folder = workspace.project.folder / "models" / "objectrelator-1"
    run = json.loads((folder / "training.json").read_bytes())
    assert f"Trained on 4 pairs. The checkpoint and loss.html are in {folder}." in result.stdout
    assert (run["direction"], run["xobjalign"], run["mcfuse"], run["steps"]) == ("exo2ego", False, True, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--matcher", "objectrelator"], "Too few pairs"),
        (["--matcher", "zeroshot", "--epochs", "2"], "for objectrelator"),
    ],
)
def test_the_command_refuses_before_any_download(tmp_path, options, message):
    with pytest.raises((UserError, ModelError), match=message):
        CliRunner().invoke(cli, ["train", "--project", str(tmp_path), *options], catch_exceptions=False)


def launch(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Without a GPU, --multi_gpu still starts the processes, and they train on the CPU.
    options = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}".split()
    program = [sys.executable, "-m", "accelerate.commands.launch", *options, *map(str, arguments)]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    return subprocess.run(program, env=environment, capture_output=True, text=True)


def test_accelerate_launch_shares_the_work(command, tmp_path):
    done = launch("-m", "app.cli", *command, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Trained on 8 pairs") == 1
    run = json.loads((tmp_path / "out/training.json").read_bytes())
    assert (run["processes"], run["steps"]) == (2, 3)
    assert load_matcher("objectrelator", tmp_path / "out", "cpu").name.startswith("objectrelator (out")


@pytest.mark.soak
def test_two_processes_resume_exactly_after_a_kill_in_the_middle_of_a_save(command, tmp_path):
    killer = tmp_path / "killer.py"
    killer.write_text(
        "import os, torch, app.cli\n"
        "save = torch.save\n"
        "def dying(saved, path):\n"
        "    save(saved, path)\n"
        "    if len(saved['losses']) == 6:\n"
        "        os.truncate(path, 100)\n"
        f"        os.kill(os.getpid(), {signal.SIGKILL})\n"
        "torch.save = dying\n"
        "app.cli.main()\n"
    )
    command = [*command, "--epochs", "3", "--save-every", "2", "--learning-rate", "1e-3", "--out"]
    assert launch(killer, *command, tmp_path / "killed").returncode
    assert (tmp_path / "killed/resume.pt").exists()
    for out in ("killed", "whole"):
        assert launch("-m", "app.cli", *command, tmp_path / out).returncode == 0
    assert (tmp_path / "killed/model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()
