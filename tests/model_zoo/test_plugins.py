import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from model_zoo import Candidate, Hints, Match, Matcher, ModelError, load_matcher, register_matcher
from model_zoo.registry import MATCHERS
from model_zoo.runtime.priority import Urgency, give_way, urgency
from tests.plugins import EGO, EXAMPLE, EXO, IN_EGO, IN_EXO, NAME, install

RIGHT = Match(True, [Candidate(IN_EXO, 0.5)])


class Answering:
    def __init__(self, answer=RIGHT):
        self.answer = answer

    def match(self, query, mask, target):
        return self.answer


def ask(source, **options):
    return load_matcher(source, **options).match(EGO, IN_EGO, EXO)


def test_the_example_of_the_docs_is_short_and_right(plugins):
    assert len(EXAMPLE.splitlines()) <= 20
    matcher = load_matcher(NAME)
    found = matcher.match(EGO, IN_EGO, EXO)
    assert matcher.name == matcher.kind == NAME and found.visible and (found.candidates[0].mask == IN_EXO).all()
    assert not matcher.match(EGO, IN_EGO, EXO * 0).visible
    with pytest.raises(ModelError, match=f"{NAME} has no heat map"):
        matcher.heat_map(EGO, IN_EGO, EXO)


def one(mask=IN_EXO, score=0.5):
    return Match(True, [Candidate(mask, score)])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (None, "None, not a Match"),
        (IN_EXO, "an array of bool .* not a Match"),
        (Match(0.7, RIGHT.candidates), "float for `visible`"),
        (Match(False, []), "no candidates"),
        (Match(True, RIGHT.candidates[0]), "Candidate for `candidates`, not a list"),
        (Match(True, [(IN_EXO, 1)]), "tuple among its candidates"),
        (one(IN_EGO), r"shape \(64, 96\) for a mask, .* \(80, 120\)"),
        (one(IN_EXO[None]), r"shape \(1, 80, 120\)"),
        (one(IN_EXO.astype(np.uint8)), "uint8"),
        (one(IN_EXO.tolist()), "list for a mask"),
        (one(score=87), "score 87, which is not from 0 to 1"),
        (one(score=-0.1), "score -0.1"),
        (one(score=np.nan), "score nan"),
        (one(score="high"), "str for a score"),
    ],
)
def test_a_wrong_answer_is_named(answer, said):
    with pytest.raises(ModelError, match=f"^The matcher .*:Answering returned .*{said}"):
        ask(Answering(answer))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (None, "could not be imported: ModuleNotFoundError"),
        ("class Mine(", "could not be imported: SyntaxError"),
        ("\nimport absent", r"could not be imported \(faulty.py, line 2\): ModuleNotFoundError: .*absent"),
        ("raise SystemExit(2)", "could not be imported .* SystemExit"),
        ("class Other: ...", "no attribute 'Mine'"),
        ("class Mine: ...", "has no method match"),
        ("class Mine:\n def __init__(self, size): ...\n def match(self): ...", "could not be loaded: .*'size'"),
        ("class Mine:\n def match(self, picture): ...", "failed: TypeError"),
        ("class Mine:\n def match(self, *_):\n  raise KeyError('a\\nb')", r"failed \(faulty.py, line 3\): KeyError"),
        ("from model_zoo import Matcher\nclass Mine(Matcher): ...", "needs a method match"),
    ],
)
def test_faulty_code_gives_one_line_that_names_it(plugins, code, said):
    if code:
        (plugins / "faulty.py").write_text(code)
    with pytest.raises(ModelError, match=f"^The matcher faulty:Mine .*{said}") as raised:
        ask("faulty:Mine")
    assert "\n" not in str(raised.value)


def test_it_gets_only_what_it_asks_for():
    class Asking:
        name = "v2"

        def __init__(self, device, checkpoint=None):
            got.update(device=device, checkpoint=checkpoint)

        def match(self, query, mask, target, text, hints):
            got.update(text=text, taken=len(hints.taken))
            return RIGHT

        def heat_map(self, query, mask, target):
            return [[0, got["taken"]]]

    got = {}
    matcher = load_matcher(Asking, "my.pt", "cpu")
    matcher.match(EGO, IN_EGO, EXO, "a cup", Hints(taken=[IN_EXO]))
    assert got == {"device": "cpu", "checkpoint": "my.pt", "text": "a cup", "taken": 1}
    assert matcher.uses_text and matcher.uses_hints and matcher.name.endswith("Asking (v2, my.pt)")
    assert matcher.heat_map(EGO, IN_EGO, EXO).tolist() == [[0, 1]]
    got["taken"] = 7
    with pytest.raises(ModelError, match="Asking returned a heat map that is not"):
        matcher.heat_map(EGO, IN_EGO, EXO)
    with pytest.raises(ModelError, match="Answering takes no checkpoint"):
        load_matcher(Answering, "my.pt")


@pytest.mark.parametrize("method", ["match", "_match"])
def test_it_may_be_a_subclass_of_matcher(method):
    subclass = type("Mine", (Matcher,), {method: lambda self, query, mask, target, text=None: RIGHT})
    assert ask(subclass).candidates[0].score == 0.5
    with pytest.raises(ModelError, match="Mine has no heat map"):
        load_matcher(subclass).heat_map(EGO, IN_EGO, EXO)


@pytest.mark.parametrize("name", ["colours.Colours", "./colours.py:Colours"])
def test_a_slip_in_the_name_shows_the_right_form(name):
    with pytest.raises(ModelError, match=r"package\.module:Class"):
        load_matcher(name)


def test_it_cannot_spoil_its_input_and_its_candidates_are_sorted():
    class Scribbling:
        def match(self, query, mask, target):
            query[:], mask[:], target[:] = 0, False, 0
            return Match(np.True_, [Candidate(~IN_EXO, np.float32(0.25)), Candidate(IN_EXO, 1)])

    assert [each.score for each in ask(Scribbling).candidates] == [1, 0.25]
    assert EGO.all() and EXO.all() and IN_EGO.any()


def test_threads_take_turns_even_when_the_first_gives_way_to_the_second():
    inside, claimed, calls = threading.Event(), threading.Event(), []

    class Slow:
        def match(self, query, mask, target):
            calls.append("in")
            inside.set()
            claimed.wait()
            give_way()
            calls.append("out")
            return RIGHT

    def match(level):
        with urgency(level):
            if inside.is_set():
                claimed.set()
            return matcher.match(EGO, IN_EGO, EXO)

    matcher = load_matcher(Slow)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(match, Urgency.BATCH)
        inside.wait()
        match(Urgency.MATCH)
    assert calls == ["in", "out", "in", "out"]


def test_entry_points_are_listed_without_being_imported_and_a_broken_one_harms_no_other(plugins):
    install(plugins, red=NAME, spied="spy:Colours", broken="gone:Away", zeroshot="spy:Colours", auto="spy:Colours")
    assert [kind.name for kind in MATCHERS] == ["zeroshot", "objectrelator", "broken", "red", "spied"]
    with pytest.raises(ModelError, match=r"The matcher broken could not be imported: .*'gone'"):
        load_matcher("broken")
    assert load_matcher("red").name == "red" and ask("red").visible
    assert not MATCHERS.get("zeroshot").is_plugin and not (plugins / "imported").exists()


def test_damaged_entry_points_leave_the_built_in_matchers(plugins, caplog):
    install(plugins, **{"no equals sign\nred": NAME})
    assert [kind.name for kind in MATCHERS] == ["zeroshot", "objectrelator"]
    assert "Cannot list the installed matchers" in caplog.text


def test_only_a_registered_class_can_be_looked_up(plugins):
    with pytest.raises(ModelError, match="not given"):
        MATCHERS.get("spy:Colours")
    assert not (plugins / "imported").exists()
    assert MATCHERS.get(register_matcher("spy:Colours")).is_plugin and (plugins / "imported").exists()


def test_the_registry_imports_no_torch():
    code = "import sys, model_zoo.tracking, model_zoo.registry as r; list(r.MATCHERS); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
