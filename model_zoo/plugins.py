"""Finds and builds other people's matchers."""

import inspect
import logging
import pkgutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from model_zoo.errors import ModelError
from model_zoo.kinds import AUTO, Kind, Spec
from model_zoo.matcher import Matcher
from model_zoo.plugin_matcher import PluginMatcher, blamed_on

MatcherSource = str | type | object
"""A matcher's name, `package.module:Class`, a class, or an object that has `match`."""
ENTRY_POINTS = "crossview.matchers"


def is_code(source: MatcherSource) -> bool:
    return not isinstance(source, str) or ":" in source


def to_kind(source: MatcherSource) -> Kind[Matcher]:
    """A `package.module:Class` is imported now, so that a slip shows before any work is done."""
    if isinstance(source, str):
        if (name := source).partition(":")[0].endswith(".py"):
            raise ModelError(f"Name the matcher {name} as package.module:Class, with no path and no .py.")
    else:
        its_class = source if isinstance(source, type) else type(source)
        name = f"{its_class.__module__}:{its_class.__qualname__}"
    _resolve(name, source)
    return _kind(name, source)


def installed() -> Iterator[Kind[Matcher]]:
    """Yield the matchers that installed packages offer. None is imported until it is used."""
    from importlib.metadata import entry_points

    try:
        found = entry_points(group=ENTRY_POINTS)
    except Exception as error:  # One package's damaged metadata fails the whole search, in any of several ways.
        logging.getLogger(__name__).warning("Cannot list the installed matchers: %s", error)
        return
    for entry in sorted(found, key=lambda entry: entry.name):
        if entry.name != AUTO:
            yield _kind(entry.name, entry.value.split("[")[0].replace(" ", ""))


def _kind(name: str, source: MatcherSource) -> Kind[Matcher]:
    return Kind(name, name, partial(_load, name, source), is_plugin=True)


def _resolve(name: str, source: MatcherSource) -> Any:
    if isinstance(source, str):
        # Last, so that a file here cannot take the place of an installed package. An entry point has no need of it.
        if source == name and (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        with blamed_on(name, "could not be imported"):
            source = pkgutil.resolve_name(source)
    if not callable(getattr(source, "match", None)):
        raise ModelError(f"The matcher {name} has no method match(query, mask, target).")
    return source


def _load(name: str, source: MatcherSource, spec: Spec[Matcher]) -> Matcher:
    found = _resolve(name, source)
    with blamed_on(name, "could not be loaded"):
        wanted = inspect.signature(found).parameters if isinstance(found, type) else ()
    arguments = {"checkpoint": str(spec.checkpoint)} if spec.checkpoint else {}
    if arguments and "checkpoint" not in wanted:
        raise ModelError(f"The matcher {name} takes no checkpoint. Leave it out.")
    if "device" in wanted:
        from model_zoo.runtime.devices import pick_device

        arguments["device"] = str(pick_device(spec.device))
    with blamed_on(name, "could not be loaded"):
        model = found(**arguments) if isinstance(found, type) else found
        is_ours = type(model).__module__.startswith(f"{__package__}.")
        return model if is_ours else PluginMatcher(name, model, spec.checkpoint)
