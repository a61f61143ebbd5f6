"""What release 0.1.0's manual showed still exists under that name, and so does what today's shows."""

import inspect
import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

from app.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

RELEASED_COMMANDS = {
    "serve": "--project --host --port --root-path --demo --no-browser",
    "match": "--point --box --mask --matcher --checkpoint --text --no-describe --device --out --json",
    "track": "--mask --out --checkpoint --device",
    "propagate": "--object --every --start --end --project",
    "compare": "--detector --checkpoint --out --device --json",
    "import": "--media --fps --skip-bad-labels --run --ids --project",
    "export": "--format --take --suggestions --pictures --no-pictures --run --project",
    "backup": "--project",
    "restore": "--project",
    "predict": """--run --matcher --checkpoint --split --takes --objects --direction --scored-only --propagate --ray
        --round-trip --no-round-trip --project""",
    "runs": "--delete --project",
    "evaluate": "--run --by --against --truth --predictions --checkpoint --encoder --out --json --project",
    "train": """--matcher --undo --checkpoint --out --direction --stage --epochs --batch-size --learning-rate
        --no-mcfuse --no-xobjalign --seed --save-every --detector --egome --encoder --allow-overlaps --no-sampler --keep
        --no-view-embedding --no-view-levels --dictionary --fusion --width --error-weight --project""",
    "publish": "--hardware --dry-run",
    "models": "--project",
    "models fetch": "--project",
    "models check": "--project",
    "models use": "--segmenter --features --describer --matcher --objectrelator --detector --device --project",
    "takes list": "--removed --json --project",
    "takes add": "--name --split --fps --copy --project",
    "takes add-view": "--project",
    "takes rename": "--project",
    "takes split": "--project",
    "takes offset": "--frames --project",
    "takes sync": "--project",
    "takes relink": "--take --view --project",
    "takes remove": "--project",
    "takes restore": "--project",
    "users add": "--password-stdin --project",
    "users password": "--project",
    "users list": "--project",
    "users remove": "--project",
    "users assign": "--to --status --project",
    "users progress": "--json --project",
}
RELEASED_FUNCTIONS = {
    "model_zoo:load_matcher": "checkpoint",
    "model_zoo:load_segmenter": "",
    "model_zoo:load_tracker": "checkpoint device",
    "model_zoo:load_describer": "",
    "model_zoo:load_detector": "",
    "model_zoo:Hints": "examples taken",
    "model_zoo:Matcher.match": "text hints",
    "model_zoo.imitation:DemoStep": "",
    "app.media:probe": "",
    "app.workflows.compare:compare": "",
}
"""Each with the keywords that were shown."""
RELEASED_MEMBERS = {
    "model_zoo:Match": "visible candidates",
    "model_zoo:Candidate": "mask score",
    "model_zoo:Matcher": "match heat_map prepare",
    "model_zoo.zeroshot.matcher:ZeroShot": "match_at",
    "model_zoo.objectrelator.matcher:ObjectRelator": "match_many",
    "model_zoo.sam.segmenter:Segmenter": "click box scribble add_part remove_part prepare",
    "model_zoo.tracking:Tracker": "start encode",
    "model_zoo.tracking:Track": "step",
    "model_zoo.tracking.tracker:TrackedMask": "mask score doubtful",
    "model_zoo.describer:Describer": "describe",
    "model_zoo.describer:Description": "name sentence",
    "app.workflows.demo.limits:Limits": """upload_bytes all_uploads pixels video_pixels seconds frames disk_bytes
        all_disk_bytes long_job_seconds all_long_jobs requests jobs costly_requests all_costly_requests idle_seconds
        visitors safe_idle_seconds""",
}
"""The classes were not named, so they may move. Their members may not."""
RELEASED_BENCHMARKS = """commands describing doubts effort imitation imitation_speed light_head matching matching_fit
    objectrelator_learning objectrelator_speed page predicting review savax_learning scale team tracking video visitors
    waiting whole_videos"""
RELEASED_OTHERS = [
    *(f"python -m benchmarks {name} DATA" for name in RELEASED_BENCHMARKS.split()),
    *(f"python -m tests.reliability.{name}" for name in ("fuzz", "kills", "storing")),
    *(f"make {target}" for target in ("run", "test", "soak", "lint", "bench")),
    *(f"CROSSVIEW_{name}" for name in ("FLOAT32", "BFLOAT16", "DEMO_LIMITS", "DEMO_MODELS")),
    "python -m docs.animation",
    "python -m app.cli",
    "python app.py",
    "pip install -r requirements.txt",
    ".ci/run",
]

_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
_PATH = re.compile(
    r"(?<![\w/.-])(?:(?:app|model_zoo|crossview|tests|benchmarks|docs|assets|\.ci)/[\w./-]*"
    r"|app\.py|requirements\.txt|pyproject\.toml)"
)
_FENCED = re.compile(r"^```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)


def options_by_command(command, name=""):
    found = {name: {"--help", *(each for option in command.params for each in option.opts + option.secondary_opts)}}
    for word, inner in getattr(command, "commands", {}).items():
        found |= options_by_command(inner, f"{name} {word}".strip())
    return found


COMMANDS = options_by_command(typer.main.get_command(cli))
SOURCE = "".join(path.read_text("utf-8") for top in ("app", "model_zoo") for path in ROOT.glob(f"{top}/**/*.py"))


def code_in(text):
    """Return each span of code and each line of a block, joined with the indented lines that carry it on."""
    lines = [line for block in _FENCED.findall(text) for line in re.sub(r"\n +(?=[\[(])", " ", block).splitlines()]
    return lines + [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", _FENCED.sub("", text))]


def unknown_in_command(line):
    words, name = line.split(" #")[0].split(), ""
    while words and f"{name} {words[0]}".strip() in COMMANDS:
        name = f"{name} {words.pop(0)}".strip()
    is_group = not name or any(other.startswith(f"{name} ") for other in COMMANDS)
    if is_group and words and re.fullmatch("[a-z][a-z-]*", words[0]):
        return [words[0]]
    return [option for option in _OPTION.findall(" ".join(words)) if option not in COMMANDS[name or "serve"]]


def unknown_in(code):
    """Return the commands, options, modules, variables and repository paths in a line of code that do not exist."""
    unknown = [path for path in _PATH.findall(code) if not (ROOT / path.rstrip(".")).exists()]
    unknown += [name for name in re.findall(r"CROSSVIEW_\w+", code) if f'"{name}"' not in SOURCE]
    unknown += [name for name in re.findall(r"python -m ([\w.]+)", code) if not find_spec(name)]
    for name in re.findall(r"python -m benchmarks ([a-z_]+)", code):
        file = ROOT / f"benchmarks/{name}.py"
        if not (file.exists() and "\ndef main(" in file.read_text("utf-8")):
            unknown.append(name)
    if (make := re.match(r"make ([\w-]+)", code)) and f"\n{make[1]}:" not in (ROOT / "Makefile").read_text():
        unknown.append(make[1])
    if command := re.match(r"(?:crossview|.* -m app\.cli|docker run .* crossview) (?![=.])(.*)", code):
        unknown += unknown_in_command(command[1])
    elif code.startswith("--"):
        unknown += [option for option in _OPTION.findall(code) if not any(option in each for each in COMMANDS.values())]
    return unknown


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", _FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_released_commands_and_options_exist():
    missing = {name: set(options.split()) - COMMANDS.get(name, set()) for name, options in RELEASED_COMMANDS.items()}
    assert not {name: options for name, options in missing.items() if options}
    assert not [name for line in RELEASED_OTHERS for name in unknown_in(line)]


@pytest.mark.parametrize("name", RELEASED_FUNCTIONS)
def test_a_released_function_has_its_name_and_keywords(name):
    function = pkgutil.resolve_name(name)
    assert function.__qualname__ == name.split(":")[1], "It is an alias."
    assert set(RELEASED_FUNCTIONS[name].split()) <= set(inspect.signature(function).parameters)


@pytest.mark.parametrize("name", RELEASED_MEMBERS)
def test_a_released_member_has_its_name(name):
    owner = pkgutil.resolve_name(name)
    for member in set(RELEASED_MEMBERS[name].split()) - set(inspect.get_annotations(owner)):
        assert getattr(getattr(owner, member), "__name__", member) == member, "It is an alias."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_shows_and_links_to_exists(page):
    text = page.read_text("utf-8")
    assert not [(name, code) for code in code_in(text) for name in unknown_in(code)]
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _FENCED.sub("", text)):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")]


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("`crossview takes merge A B`", "merge"),
        ("```\ncrossview track VIDEO --mask PNG\n    [--json]\n```", "--json"),
        ("`accelerate launch --multi_gpu -m app.cli train --fast`", "--fast"),
        ("Add `--fast`.", "--fast"),
        ("`make haste`", "haste"),
        ("`python -m benchmarks crowd DATA`", "crowd"),
        ("`CROSSVIEW_FAST=1`", "CROSSVIEW_FAST"),
        ("`app/gone.py`", "app/gone.py"),
    ],
)
def test_what_does_not_exist_is_noticed(text, unknown):
    assert [name for code in code_in(text) for name in unknown_in(code)] == [unknown]
