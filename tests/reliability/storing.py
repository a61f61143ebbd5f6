"""Stores a project of the current format, and what it shows: `python -m tests.reliability.storing`.

Run it once for each release that changes the format. What earlier releases stored is never made again.
"""

import builtins
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from pydantic_core import to_jsonable_python

from app.formats.step_lists import read_step_list
from app.project import Place
from app.project.attributes import AttributeValues
from app.project.comparisons import Comparisons
from app.project.health import CURRENT
from app.project.prelabellings import prelabelling_of, record
from app.project.prompts import Prompt, put_prompts, waiting_prompts
from app.project.runs import Runs
from app.project.team import Assignments
from app.workflows import classes
from app.workflows.classes import attributes, listing
from app.workflows.compare.procedures import give
from app.workflows.exporting.backup import back_up
from app.workflows.prelabel.labelling import Request
from app.workflows.review import decisions
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, set_offset, set_removed, set_view_removed
from app.workflows.takes.identity import Identity
from app.workflows.team import accounts, assignments, comments
from tests import datasets, procedures, runs, scenes
from tests.media_files import number_in, write_picture
from tests.reliability.looking import rows, zipped

FOLDER = Path(__file__).with_name("stored")
ACCOUNT, PASSWORD = "tester", "a stored password"


def fill(workspace, root):
    """Every model is a stand-in."""
    models = {"matcher": scenes.Squares, "describer": scenes.Namer, "detector": procedures.Scripted}
    for role, model in models.items():
        scenes.stand_in(builtins, role, model())
    workspace.models.choose(matcher="zeroshot")
    accounts.add(workspace.project, ACCOUNT, PASSWORD)
    accounts.log_in(workspace.project, ACCOUNT, PASSWORD)
    photos = [write_picture(root / f"{view}.png") for view in ("ego", "exo")]
    for name in ("drawn é", "labelled", "removed"):
        create_take(workspace, name, photos[0], photos[1:], copy=True, split="val")
    set_removed(workspace, 3, True)
    runs.label(workspace, 2)
    runs.predict(workspace)
    decisions.apply(workspace, decisions.Edit(token="note", case_id=1, kind="note", tags="blur", note="Look again."))
    person = scenes.Person(workspace, 1)
    person.paint(20, 20)
    person.do("name", text="cup")
    for x in (24, 28):
        person.paint(x, 20)
    person.do("undo")
    datasets.write_raw(root / "raw")
    datasets.write_processed(root / "processed")
    for name in ("raw", "processed"):
        datasets.imported(workspace, zipped(root / name))
    set_offset(workspace, scenes.Person(workspace, 4).views[1].id, 0.25)
    reviewer = procedures.Reviewer(workspace, root)
    reviewer.do("pin", times=(1, 1.5))
    give(workspace, reviewer.id, read_step_list("0:00-0:02 open\n0:02-0:03 stir (after none)\n0:03-0:06"))
    reviewer.accept_all()
    assignments.assign(workspace, [1], ACCOUNT, "in progress")
    _fill_lists(workspace)
    pin = {"object_id": person.objects()[0].id, "view_id": person.views[0].id, "point": (20, 20), "span": (0, 0)}
    first = comments.add(workspace, comments.Draft(token="said", take_id=1, text="Too wide é", **pin))
    comments.add(workspace, comments.Draft(token="answered", take_id=1, text="Mended", reply_to=first))
    accounts.add(workspace.project, "checker", PASSWORD, "reviewer")


def _fill_lists(workspace):
    classes.add(workspace, ["cup", "gone"], "kitchen")
    classes.remove(workspace, "gone")
    attributes.add(workspace, "held by", "choice", ["left hand"], [1])
    person = scenes.Person(workspace, 4)
    thing = person.objects()[0]
    person.do("value", object_id=thing.id, attribute_id=1, value="left hand", span=(0.2, 0.6))
    with workspace.project.write() as writer:
        put_prompts(writer, {Place(thing.id, person.views[0].id, 5): Prompt([0.1, 0.1, 0.5, 0.5], [], "boxes.json")})
        record(writer, 4, "tracking", Request().stored)
    set_view_removed(workspace, 5, scenes.Person(workspace, 5).views[1].name, True)


def shown(workspace):
    """Return what a person can get out of the project, as JSON."""
    identity = Identity(workspace.project)
    with workspace.project.read() as reader:
        takes = [
            {
                "take": asdict(take) | {"uid": identity.of_take(take)},
                "views": [_view(workspace, view) for view in reader.views(take.id)],
                "removed views": [view.name for view in reader.views(take.id, removed=True)],
                "values": AttributeValues(reader).of_take(take.id),
                "prompts": list(waiting_prompts(reader, take.id).items()),
                "prelabelling": prelabelling_of(reader, take.id),
                "comments": comments.threads(workspace, take.id),
                "objects": reader.objects(take.id),
                "masks": [(place, list(reader.history(place))) for place, _ in reader.annotations(take.id)],
                "undo": reader.step_to_undo(take.id, ACCOUNT),
                "redo": reader.step_to_redo(take.id, ACCOUNT),
            }
            for take in reader.takes() + reader.takes(removed=True)
        ]
        store, timelines = Runs(reader), Comparisons(reader)
        found = {
            "takes": takes,
            "lists": listing.whole(workspace),
            "runs": [
                (run, store.answers_in(run.id, 2), list(map(list, store.listing(run.id)[1]))) for run in store.all()
            ],
            "notes": list(map(list, store.notes())),
            "comparisons": [
                (each, timelines.segments(each.id), timelines.history(each.id, None), timelines.detection(each.id))
                for each in timelines.all()
            ],
            "procedures": [
                (timelines.procedure(each.id), timelines.hints(each.id), timelines.basis(each.id))
                for each in timelines.all()
            ],
            "roles": accounts.roles(workspace.project),
            "assignments": Assignments(reader).all(),
            "models": workspace.models.choices.model_dump(exclude_defaults=True),
        }
    return to_jsonable_python(found)


def _view(workspace, view):
    last = int(workspace.clip(view).frames[-1])
    frame = {"last": number_in(workspace.picture(view, last)), "time": round(workspace.time_of(view, last), 6)}
    return asdict(view) | frame | {"path": view.path.relative_to(workspace.project.folder).as_posix()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, Workspace(Path(temporary, "project")) as opened:
        opened.author = ACCOUNT
        fill(opened, Path(temporary))
        assert all(rows(opened.project.database).values()), "Every table needs a row."
        text = json.dumps(shown(opened), separators=(",", ":"))
        back_up(opened.project.folder, FOLDER / f"format-{CURRENT}.zip")
        (FOLDER / f"format-{CURRENT}.json").write_text(text + "\n")
