"""SAVA-X's results file: the predicted timeline of each imitation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from app.errors import UserError
from app.formats import json_stream
from app.formats.egome import Seconds, require_forwards
from model_zoo.savax.records import Guess, Prediction

Probability = Annotated[float, Field(ge=0, le=1)]


class _Entry(BaseModel):
    timestamp: tuple[Seconds, Seconds]
    mimic_fine_score: Probability
    mimic_overall_score: Probability
    sentence: str = ""
    proposal_score: float = 1.0
    pred_event_count: int | None = None


def read_results(path: Path) -> dict[str, Prediction]:
    """Return each imitation's prediction by its key. One with no guesses has no meaningful score."""
    document = json_stream.load(path, dict)
    if not isinstance(document.get("results"), dict):
        raise UserError(f'{path} holds no predicted timelines: it has no "results" object.')
    predictions = {}
    for name, listed in document["results"].items():
        where = f"{path}, video {name}"
        entries = json_stream.checked(listed, list[_Entry], where)
        if entries and len(entries) > (entries[0].pred_event_count or len(entries)):
            raise UserError(f"{where}: these are all the candidates. Use the file with _rerank in its name.")
        guesses = tuple(Guess(*e.timestamp, 1 - e.mimic_fine_score, e.sentence, e.proposal_score) for e in entries)
        require_forwards(guesses, where)
        predictions[name] = Prediction(1 - entries[0].mimic_overall_score if entries else 0, guesses)
    return predictions


def predictions_to_results(predictions: Mapping[str, Prediction]) -> dict[str, Any]:
    results = {
        key: [
            {
                "timestamp": [guess.start, guess.end],
                "proposal_score": guess.confidence,
                "mimic_fine_score": 1 - guess.error_score,
                "mimic_overall_score": 1 - prediction.error_score,
                "sentence": guess.text,
            }
            for guess in prediction.guesses
        ]
        for key, prediction in predictions.items()
    }
    return {"version": "VERSION 1.0", "external_data": {"used:": True, "details": None}, "results": results}
