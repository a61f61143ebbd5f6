"""Scores predicted timelines against EgoMe's labels, in the way of SAVA-X's authors and in the strict way."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import egome, savax_results
from app.formats.words import Findings
from model_zoo.savax import metrics
from model_zoo.savax.records import Prediction, Truth

WAYS = {
    "authors": "as in the paper: in a FALSE video any sentence that starts with F is a wrong step, "
    "and videos with no prediction are skipped",
    "strict": "only F: marks a wrong step, and a video with no prediction has all its steps missed",
}


@dataclass(frozen=True)
class PairFigures:
    key: str
    failed: bool
    error_score: float | None
    """None if nothing was predicted."""
    tiou: float
    steps: int
    guesses: int
    error_steps: int
    covered: dict[float, int]
    """For each tIoU, how many of the wrong steps a guess covers, at any score."""
    auprc_error: dict[float, float | None]


@dataclass(frozen=True)
class Scoring:
    scores: metrics.Scores
    precisions: dict[float, list[float]]
    """For each tIoU, the precision at each of `metrics.RECALLS`. Empty if no step is wrong."""
    pairs: list[PairFigures]

    def summary(self) -> dict[str, Any]:
        figures = {name.replace("0_9", "0.9"): value for name, value in asdict(self.scores).items()}
        curves = {"recall": metrics.RECALLS.tolist(), "precision": self.precisions}
        return figures | {"precision_recall": curves, "pairs": list(map(asdict, self.pairs))}


@dataclass(frozen=True)
class Report:
    ways: dict[str, Scoring]
    """By the names in `WAYS`."""
    remarks: list[str]

    def summary(self) -> dict[str, Any]:
        return {name: scoring.summary() for name, scoring in self.ways.items()} | {"remarks": self.remarks}

    def __str__(self) -> str:
        def percent(value: float | None) -> str:
            return "undefined" if value is None else f"{100 * value:.2f}"

        columns = [
            {
                "Videos": str(scores.videos),
                "Wrong steps": str(scores.error_steps),
                **{f"Error AUPRC at tIoU {tiou}": percent(scores.auprc_error[tiou]) for tiou in metrics.TIOUS},
                "Mean of 0.3, 0.5 and 0.7": percent(scores.mean_auprc_error),
                "Mean with 0.9": percent(scores.mean_auprc_error_with_0_9),
                "tIoU": percent(scores.tiou),
                "Video AUPRC": percent(scores.video_auprc_error),
                "Video AUROC": percent(scores.video_auroc),
            }
            for scores in (scoring.scores for scoring in self.ways.values())
        ]
        rows = [("In percent", *self.ways), *((label, *(column[label] for column in columns)) for label in columns[0])]
        table = [f"{label:<26}" + "".join(f"{cell:>11}" for cell in cells) for label, *cells in rows]
        return "\n".join([*table, "", *(f"{name}: {meaning}." for name, meaning in WAYS.items()), *self.remarks])


def holds_timelines(truth: Path) -> bool:
    return egome.is_labels(truth)


def score_files(truth: Path, predictions: Path, allow_overlaps: bool = False) -> Report:
    return score_videos(egome.read_labels(truth, allow_overlaps), savax_results.read_results(predictions))


def score_videos(videos: Collection[egome.Video], predictions: Mapping[str, Prediction]) -> Report:
    """`predictions` go by the keys of the imitations. Demonstrations among the `videos` are passed over."""
    imitations = {video.key: video for video in videos if video.view == "ego"}
    if not imitations:
        raise UserError("The truth has only demonstrations. Give the file with the first-person (Ego) videos.")
    if not imitations.keys() & predictions.keys():
        raise UserError(
            f"No prediction is for a video of the truth, such as {next(iter(imitations))}. Are both of the same split?"
        )
    nothing = Prediction(0, ())
    authors = {key: (_authors_truth(v), predictions[key]) for key, v in imitations.items() if key in predictions}
    strict = {key: (truth_of(video), predictions.get(key, nothing)) for key, video in imitations.items()}
    findings = {
        "Videos with no prediction, left out of the two video measures": [
            key for key, (_, prediction) in strict.items() if not prediction.guesses
        ],
        "Predictions with no truth, not scored": [key for key in predictions if key not in imitations],
    }
    remarks = egome.remarks(imitations.values(), paired=False) + Findings(findings).lines()
    scored = _score(strict)
    return Report({"authors": scored if authors == strict else _score(authors), "strict": scored}, remarks)


def truth_of(video: egome.Video) -> Truth:
    return Truth(video.duration, video.steps, video.failed or any(step.wrong for step in video.steps))


def _authors_truth(video: egome.Video) -> Truth:
    described = zip(video.steps, video.written or map(egome.describe, video.steps), strict=True)
    steps = tuple(replace(step, wrong=video.failed and text.startswith("F")) for step, text in described)
    return Truth(video.duration, steps, video.failed)


def _score(pairs: metrics.Pairs) -> Scoring:
    rankings = {tiou: metrics.rank_steps(pairs, tiou) for tiou in metrics.TIOUS}
    curves = {tiou: ranking.precisions.tolist() for tiou, ranking in rankings.items() if ranking.positives}
    return Scoring(metrics.score(pairs), curves, [_figures(key, *pairs[key]) for key in sorted(pairs)])


def _figures(key: str, truth: Truth, prediction: Prediction) -> PairFigures:
    rankings = {tiou: metrics.rank_steps({key: (truth, prediction)}, tiou) for tiou in metrics.TIOUS}
    return PairFigures(
        key,
        truth.failed,
        prediction.error_score if prediction.guesses else None,
        metrics.timeline_iou(truth.steps, prediction.guesses),
        len(truth.steps),
        len(prediction.guesses),
        sum(step.wrong for step in truth.steps),
        {tiou: int(ranking.hits.sum()) for tiou, ranking in rankings.items()},
        {tiou: ranking.auprc for tiou, ranking in rankings.items()},
    )
