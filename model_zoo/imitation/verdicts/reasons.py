"""Says in one sentence what speaks most against a step."""

from collections.abc import Sequence
from dataclasses import dataclass

from model_zoo.imitation.verdicts.attempts import Attempts
from model_zoo.imitation.verdicts.step_checks import Durations, Looks
from model_zoo.imitation.verdicts.step_odds import Odds

_WORTH_SAYING = 0.1
"""A check is named from this share of the value at which it flags a step."""
_OUTWEIGHS_HISTORY = 0.6
"""Below this share, it says more that the step went wrong in the examples."""


@dataclass(frozen=True)
class Reasons:
    tried: Attempts
    examples: Sequence[Attempts]
    durations: Durations
    looks: Looks
    odds: Odds
    demonstration_seen: bool
    """Whether looks were compared with the demonstration's, and not only with the examples'."""

    def against(self, step: int) -> str:
        value, check = max((values[step], check) for check, values in self.odds.checks.items())
        wrong = sum(example.wrong[step] for example in self.examples)
        if wrong and value < _OUTWEIGHS_HISTORY:
            return self._history(step, wrong)
        if value < _WORTH_SAYING:
            return "No check failed."
        if check == "duration":
            return self._duration(step)
        if check == "like wrong":
            return "It looks more like the examples in which this step went wrong than like the right way."
        if self.demonstration_seen and self.looks.count[step] == 1:
            return "It looks less like the demonstration than most of the other steps do."
        return "It looks less like the right examples than is usual."

    def _history(self, step: int, wrong: int) -> str:
        done = sum(example.done[step] for example in self.examples)
        record = "went wrong in its only example" if done == 1 else f"went wrong in {wrong} of {done} examples"
        if self.odds.flawed > 0.5:
            return f"This step {record}, and the imitation as a whole strays from the right way."
        return f"No check failed, but this step {record}."

    def _duration(self, step: int) -> str:
        shortest, longest = _seconds(self.durations.shortest[step]), _seconds(self.durations.longest[step])
        whose = "the demonstration takes" if self.durations.count[step] == 1 else "the right examples take"
        usual = shortest if shortest == longest else f"{shortest} to {longest}"
        return f"It took {_seconds(self.tried.seconds[step])} s, where {whose} {usual} s."


def _seconds(seconds: float) -> str:
    return f"{round(seconds, 1 if seconds < 10 else 0):g}"
