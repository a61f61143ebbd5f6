import shutil

from app.workflows import takes
from app.workflows.compare import display, report
from app.workflows.demo import samples
from app.workflows.runtime.workspace import Workspace


def test_samples_outlive_the_installation_and_a_move_of_the_project(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "FOLDER", shutil.copytree(samples.FOLDER, tmp_path / "installed"))
    with Workspace(tmp_path / "old") as workspace:
        samples.add_samples(workspace)
    shutil.rmtree(tmp_path / "installed")
    with Workspace((tmp_path / "old").rename(tmp_path / "new")) as workspace:
        listed, _ = takes.list_takes(workspace)
        assert any(take.frames > 1 for take in listed)
        first = display.open_comparison(workspace, None)
        assert first["name"] == "Sample: cooking (clips cut together)"
        assert [step["kind"] for step in first["steps"]] == ["uncertain"] * 4, "no answer is stored"
        assert first["needs_analysis"] and first["headline"] == "Not analysed yet."
        assert "CaptainCook4D" in first["credit"]
        assert first["credit"].encode() in report.download(workspace, first["id"], "html", 0.5)[1]
        second = display.open_comparison(workspace, first["id"] + 1)
        assert second["name"] == "Sample: tidy table" and "Robo-Dopamine" in second["credit"]
        for take in listed:
            for view in take.views:
                assert workspace.picture(view, view.frame_count - 1).shape == (view.height, view.width, 3)


def test_samples_are_added_once_even_if_all_are_removed(workspace):
    samples.add_samples(workspace)
    samples.add_samples(workspace)
    listed, count = takes.list_takes(workspace)
    assert count == len({take.take.name for take in listed}) == 8
    for take in listed:
        takes.set_removed(workspace, take.take.id, True)
    samples.add_samples(workspace)
    assert takes.list_takes(workspace) == ([], 0)


def test_every_sample_has_its_licence_and_credit():
    credits = (samples.FOLDER / "README.md").read_text()
    for folder in {file.parent for file in samples.FOLDER.glob("*/*") if file.suffix in (".jpg", ".mp4")}:
        assert (folder / "LICENSE.txt").is_file()
        assert f"`{folder.name}`" in credits
