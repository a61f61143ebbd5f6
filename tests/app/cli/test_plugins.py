import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import app
from app.cli import main
from app.masks.rle import Rle, rle_to_mask
from app.project.runs import Runs
from app.workflows.runtime.workspace import Workspace
from model_zoo.registry import MATCHERS
from tests.plugins import EXAMPLE, IN_EXO, NAME, answers, install, labelled_red_take
from tests.servers import serving

# As with the installed command, -P keeps the current folder off the path.
COMMAND = [sys.executable, "-P", "-m", "app.cli"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(app.__file__).parents[1])}


@pytest.fixture
def project(plugins, tmp_path):
    with Workspace(tmp_path / "project") as workspace:
        labelled_red_take(workspace, plugins)
        yield workspace


def test_match_names_it_and_prints_only_json(plugins, monkeypatch, capsys):
    (plugins / "colours.py").write_text(EXAMPLE + "\nprint('chatter')")
    arguments = f"match ego.png exo.png --mask cup.png --matcher {NAME} --no-describe --json"
    monkeypatch.setattr(sys, "argv", ["crossview", *arguments.split()])
    with pytest.raises(SystemExit):
        main()
    found = json.loads(capsys.readouterr().out)
    assert found["matcher"] == found["models"]["matcher"] == NAME
    assert (rle_to_mask(Rle.from_coco(found["candidates"][0]["mask"])) == IN_EXO).all()


def test_predict_goes_on_once_the_plug_in_is_mended(crossview, project, plugins):
    (plugins / "colours.py").write_text(EXAMPLE.replace("found.sum() / near.sum()", "100"))
    status, _, said = crossview("predict", "--matcher", NAME)
    assert status == 1 and said == f"crossview: The matcher {NAME} returned the score 100, which is not from 0 to 1.\n"
    del sys.modules["colours"]
    (plugins / "colours.py").write_text(EXAMPLE)
    assert crossview("predict", "--matcher", NAME)[0] == 0
    assert answers(project, "run") == [(NAME, True)] and crossview("runs")[1] == f"run\t{NAME}\n"


def test_an_entry_point_can_be_a_projects_matcher_unless_it_is_broken(crossview, project, plugins):
    install(plugins, red=NAME, broken="gone:Away")
    assert "The matcher is red" in crossview("models", "use", "--matcher", "red")[1]
    assert "The matcher broken could not be imported" in crossview("models", "use", "--matcher", "broken")[2]
    assert crossview("predict")[0] == 0 and answers(project, "run") == [("red", True)]
    assert "cannot train" in crossview("train")[2]


def test_a_project_or_a_run_cannot_name_code_to_import(crossview, project, plugins):
    sys.path.append(str(plugins))
    project.models.choose(matcher="spy:Colours")
    assert "'spy:Colours' is a plug-in that this process was not given" in crossview("predict")[2]
    assert "not given" in crossview("models")[1]
    assert crossview("models", "use", "--matcher", "auto")[0] == 0
    with project.project.write() as writer:
        run = Runs(writer).get("run")
        Runs(writer).update(run.id, options=run.options | {"matcher": "spy:Colours", "checkpoint": "."})
    assert "'spy:Colours' is a plug-in that this process was not given" in crossview("predict")[2]
    assert not (plugins / "imported").exists() and not MATCHERS.find("spy:Colours")


def test_ray_finds_a_module_in_the_current_folder(project):
    command = [*COMMAND, "predict", "--matcher", NAME, "--ray", "local", "--project", project.project.folder]
    subprocess.run(command, env=ENVIRONMENT, check=True)
    assert answers(project, "run") == [(NAME, True)]


def test_serve_uses_it_without_storing_the_choice(project):
    with serving([*COMMAND, "--matcher", NAME, "--project", project.project.folder], env=ENVIRONMENT) as url:
        menu = httpx.post(f"{url}crossview/api/matcher", json={}, timeout=120).json()
    assert menu["name"] == NAME and menu["options"][-1] == {"name": NAME, "label": NAME}
    with Workspace(project.project.folder) as reopened:
        assert reopened.models.choices.matcher == "auto"
