"""From a survey of the videos to a rig that knows its own uncertainty, or to none."""

from collections.abc import Mapping
from dataclasses import replace

from model_zoo.geometry.estimation.assembly import assembled
from model_zoo.geometry.estimation.checks import worst_view
from model_zoo.geometry.estimation.evidence import Evidence
from model_zoo.geometry.estimation.layout import Layout
from model_zoo.geometry.estimation.matches import Matches, Pair
from model_zoo.geometry.estimation.profiles import COARSE_PLANES, FINE_PLANES
from model_zoo.geometry.estimation.refinement import refined, uncertain_axes
from model_zoo.geometry.estimation.survey import Survey
from model_zoo.geometry.rig import Rig

_ERROR = 1.4
"""Degrees by which all versions may be off together, since views see different sides of whoever moves."""
_ERROR_OF_TWO = 3.5
_CAUTION = 1.4
"""Errors that movement shares make the deviations larger than independent ones would: by this much, on real takes."""
_ROUNDS = 30


def fit(survey: Survey, matches: Mapping[Pair, Matches]) -> Rig | None:
    """Return the cameras that pass the checks, if there are two or more."""
    views = set(survey.movements)
    while len(views) > 1:
        coarse = Evidence(survey.movements, matches, survey.gravities, survey.lens, COARSE_PLANES)
        if (layout := assembled(survey, views, coarse)) is None:
            break
        fine = replace(coarse, planes=FINE_PLANES)
        layout = refined(layout, fine, _ROUNDS)[0]
        if (worst := worst_view(layout, survey, coarse)) is None:
            sizes = {view: movement.size for view, movement in survey.movements.items()}
            error = _ERROR if len(layout.views) > 2 else _ERROR_OF_TWO
            return Rig([each.cameras(sizes, error) for each in _versions(layout, fine)], estimated=True)
        views.remove(worst)
    return None


def _versions(layout: Layout, evidence: Evidence) -> list[Layout]:
    return [layout, *(layout.moved(_CAUTION * step) for step in uncertain_axes(layout, evidence).T)]
