"""`crossview match`."""

import json
import math
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import MATCHER_NAMES, DeviceOption, JsonOption
from app.errors import UserError


def match(
    query: Annotated[Path, typer.Argument(help="The picture in which you mark the object.")],
    target: Annotated[Path, typer.Argument(help="The picture in which to find it.")],
    point: Annotated[str | None, typer.Option(metavar="X,Y", help="A pixel of the object.")] = None,
    box: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="A box around it.")] = None,
    mask: Annotated[Path | None, typer.Option(metavar="PNG", help="Its mask.")] = None,
    matcher: Annotated[str, typer.Option(help=f"{MATCHER_NAMES}, or package.module:Class.")] = "auto",
    checkpoint: Annotated[str | None, typer.Option(help="The matcher's weights: a hub name or a folder.")] = None,
    text: Annotated[str | None, typer.Option(help="What the object is, in place of the describer's words.")] = None,
    describe: Annotated[bool, typer.Option(help="Run the describer when there is no --text.")] = True,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the masks and an overlay here.")] = None,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find an object of one picture in another."""
    if sum(given is not None for given in (point, box, mask)) != 1:
        raise UserError("Mark the object with one of --point, --box and --mask.")
    prompt = mask or (_numbers(point, "--point", "X,Y") if box is None else _numbers(box, "--box", "X0,Y0,X1,Y1"))
    from app.workflows.predict import single_pair

    models = single_pair.Named(matcher, checkpoint, device)
    with redirect_stdout(sys.stderr):  # A plug-in may print.
        result = single_pair.match_pair(query, target, prompt, models, text, describe)
    if out:
        single_pair.save(result, out)
    if as_json:
        print(json.dumps(result.summary()))
        return
    for role, name in result.models.items():
        print(f"{role.capitalize()}: {name}")
    if result.description:
        print(f"Description: {result.description}")
    print("Visible:", "yes" if result.match.visible else "no")
    for rank, candidate in enumerate(result.match.candidates, 1):
        columns, rows = (candidate.mask.sum(axis).nonzero()[0] for axis in (0, 1))
        where = f"box {columns[0]},{rows[0]},{columns[-1] + 1},{rows[-1] + 1}" if len(rows) else "empty"
        print(f"{rank}. score {candidate.score:.2f}, {where}")


def _numbers(text: str | None, option: str, form: str) -> tuple[float, ...]:
    try:
        numbers = tuple(float(part) for part in (text or "").split(","))
    except ValueError:
        numbers = ()
    if len(numbers) != form.count(",") + 1 or not all(map(math.isfinite, numbers)):
        raise UserError(f"{option} takes {form} in pixels, not {text!r}.")
    return numbers
