import gc
import weakref

import pytest

from app.errors import UserError
from app.workflows.demo.guest_models import GuestModels
from app.workflows.predict import run_jobs, single_pair
from app.workflows.predict.questions import options_from
from app.workflows.runtime import model_choices
from app.workflows.runtime.workspace import Workspace
from model_zoo import Candidate, Match, ModelError, register_matcher
from tests.plugins import EGO, EXO, IN_EGO, IN_EXO, NAME, answers, install, labelled_red_take


class Fixed:
    def __init__(self, mask=IN_EXO):
        self.mask = mask

    def match(self, query, mask, target):
        return Match(True, [Candidate(self.mask, 1.0)])


def test_a_class_or_an_object_predicts_and_a_newer_one_replaces_it(workspace, plugins):
    labelled_red_take(workspace, plugins)
    wrong = Fixed(~IN_EXO)
    for run, matcher in {"object": wrong, "class": Fixed}.items():
        run_jobs.start(workspace, run, options_from(matcher, round_trip=False)).wait()
    name = f"{__name__}:Fixed"
    assert (answers(workspace, "object"), answers(workspace, "class")) == ([(name, False)], [(name, True)])
    gone = weakref.ref(wrong)
    del wrong
    gc.collect()
    assert gone() is None


def test_a_pair_of_arrays_is_matched():
    result = single_pair.match_pair(EGO, EXO, IN_EGO, single_pair.Named(Fixed, None, None), describe=False)
    assert result.matcher.endswith(":Fixed") and (result.best == IN_EXO).all()
    assert single_pair.side_by_side(result).shape == (80, 216, 3)


def test_switching_goes_round_the_matchers_that_are_at_hand(workspace, plugins, monkeypatch):
    monkeypatch.setattr("model_zoo.runtime.weights.is_cached", lambda source: False)
    install(plugins, broken="gone:Away", red=NAME)
    model_choices.use_matcher(workspace, "zeroshot")
    with pytest.raises(ModelError, match="broken could not be imported"):
        model_choices.use_matcher(workspace, workspace.models.next_matcher())
    assert workspace.models.choices.matcher == "zeroshot"
    for name in ("red", "zeroshot", "red"):
        model_choices.use_matcher(workspace, workspace.models.next_matcher())
        assert workspace.models.matcher_in_use()[0] == name


def test_a_demos_visitors_share_the_hosts_plug_in_and_get_no_other(workspace, plugins, tmp_path):
    install(plugins, spied="spy:Colours")
    workspace.models.choose(matcher=register_matcher(NAME))
    with Workspace(tmp_path / "visit") as visit:
        visit.models = GuestModels(visit.project, visit.jobs, workspace.models)
        model_choices.use_matcher(visit, NAME)
        assert visit.models.matcher() is workspace.models.matcher()
        with pytest.raises(UserError, match="This demo does not run spied"):
            model_choices.use_matcher(visit, "spied")
    assert not (plugins / "imported").exists()


def test_a_matcher_chosen_for_now_outlasts_other_choices(workspace, plugins):
    model_choices.use_matcher_for_now(workspace, register_matcher(NAME))
    workspace.models.choose(device="cpu")
    assert workspace.models.matcher().name == NAME
    model_choices.use_matcher(workspace, "auto")
    assert workspace.models.matcher_in_use()[0] == "zeroshot"
