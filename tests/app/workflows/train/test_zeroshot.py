import pytest

from app.errors import UserError
from app.workflows.train import zeroshot
from model_zoo import ModelError
from model_zoo.zeroshot import head, training
from tests.model_zoo.tracking.tiny import write_tiny
from tests.model_zoo.zeroshot.tiny import write_tiny_dino
from tests.scenes import Person, photo_take


@pytest.fixture
def label(workspace, tmp_path, squares, monkeypatch):
    """Accepts one object in both views of each of some new takes, then puts tiny real models in use."""

    def label(count):
        for number in range(count):
            person = Person(workspace, photo_take(workspace, tmp_path, name=f"take{number}"))
            person.paint(20, 20)
            person.paint(60, 30, view=1)
        monkeypatch.undo()
        monkeypatch.setattr(training, "STEPS", 3)
        features, segmenter = write_tiny_dino(tmp_path / "dino"), write_tiny(tmp_path / "sam")
        workspace.models.choose(features=str(features), segmenter=str(segmenter))

    return label


def train(workspace):
    job = zeroshot.start(workspace)
    job.wait()
    return job.result


def score_new_heads(workspace, monkeypatch, value):
    """Random weights cannot be better or worse, so the verdict is set here. Returns the takes that were scored."""
    scored = set()

    def ious(matcher, pair):
        scored.add(pair.take)
        is_new = "light head" in matcher.name and matcher is not workspace.models.matcher()
        return [value if is_new else 0.5]

    monkeypatch.setattr(training, "ious", ious)
    return scored


def test_it_reports_both_scores_on_a_take_that_was_kept_back(workspace, label):
    label(2)
    assert "without an adapter, in 2 matches on 1 take that it had not seen" in train(workspace)


def test_a_head_that_is_no_better_is_not_kept(workspace, label, monkeypatch):
    label(2)
    score_new_heads(workspace, monkeypatch, 0.5)
    assert train(workspace).startswith("Nothing was changed")
    assert workspace.models.choices.head is None and not (workspace.project.folder / "heads").exists()


def test_better_heads_are_used_and_undone_one_at_a_time(workspace, label, monkeypatch):
    label(3)
    scored = score_new_heads(workspace, monkeypatch, 0.6)
    assert "IoU 60.0 against 50.0 without an adapter" in train(workspace)
    first = workspace.models.choices.head
    assert "light head" in workspace.models.matcher().name
    assert scored and scored.isdisjoint(head.read(workspace.project.folder / first).takes)
    assert "with the adapter in use" in train(workspace) and workspace.models.choices.head != first

    zeroshot.undo(workspace)
    assert workspace.models.choices.head == first
    zeroshot.undo(workspace)
    assert "light head" not in workspace.models.matcher().name
    with pytest.raises(UserError, match="nothing to undo"):
        zeroshot.undo(workspace)


def test_one_take_is_too_few(workspace, label):
    label(1)
    with pytest.raises(ModelError, match="Too few pairs"):
        train(workspace)
