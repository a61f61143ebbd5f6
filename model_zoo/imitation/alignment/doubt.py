"""Whether two videos look enough like one procedure for their steps to be more than guesses."""

import numpy as np

from model_zoo.imitation.alignment.cues import Cues

_LEAST_KINSHIP, _LEAST_LEAD = 0.25, 0.025
"""Videos that reach both go through the same things in much the same order."""
_LUCKY_LEAD = 0.3
"""Unrelated videos can reach this by chance, divided by the root of their seconds."""
_LEAST_CLARITY = 0.18
"""Of kinship times margin. It vouches for a short video whose lead is spoilt by swapped steps."""
_SURE_KINSHIP = 0.55
"""It vouches for the videos in any order, unless one is only noise."""
_LEAST_PERSISTENCE = 0.05
_UNLIKE = "The videos have too little in common for the steps to be more than guesses. Pin a moment that both have."


def doubt_of(cues: Cues) -> str:
    """Return a sentence for the user, or "" if they do."""
    likeness = cues.likeness
    videos = {"demonstration": cues.procedure.performances[0].moments, "imitation": cues.imitation}
    lucky = _LUCKY_LEAD / np.sqrt(min(video.times[-1] for video in videos.values()))
    if likeness.kinship >= _LEAST_KINSHIP and likeness.lead >= max(lucky, _LEAST_LEAD):
        return ""
    # Of fewer steps, one beats the others more easily by chance.
    margin = likeness.margin * (1 - 1 / len(cues.procedure.steps))
    if likeness.kinship * margin >= _LEAST_CLARITY:
        return ""
    for role, video in videos.items():
        if video.persistence < _LEAST_PERSISTENCE:
            return f"Nothing seems to happen in the {role}, so the steps are only guesses."
    return "" if likeness.kinship >= _SURE_KINSHIP else _UNLIKE
