"""One timeline as CSV, WebVTT, or an HTML page that needs no other file."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Literal

from app.errors import UserError
from app.formats.timelines import steps_to_csv, steps_to_vtt, verdict
from app.formats.words import counted
from app.media import Clip, FrameReader
from app.project import Reader
from app.project.comparisons import Comparison, Comparisons
from app.project.segments import Segment
from app.workflows.compare import charts, evidence, length_of, segments
from app.workflows.compare.evidence import Outlines
from app.workflows.compare.library import credit_of, footage_of
from app.workflows.compare.report_pictures import picture_cells
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError
from model_zoo.imitation import THRESHOLD, Evidence, Pin, Step, Timeline

Format = Literal["csv", "vtt", "html"]
FORMATS: tuple[Format, ...] = ("csv", "vtt", "html")
COLOURS = {"ok": "#009e73", "wrong": "#d55e00", "missed": "#cc79a7", "extra": "#e69f00", "out_of_order": "#56b4e9"}
_STYLE = """body { font: 15px system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; width: 100%; } td, th { padding: 6px 10px; text-align: left; vertical-align: top; }
tr { border-top: 1px solid #ccc; } img { display: block; max-width: 200px; } small { color: #555; }
figure { position: relative; width: fit-content; margin: 0; } figure img { max-width: none; width: 300px; }
figure svg { position: absolute; inset: 0; width: 100%; height: 100%; }
polygon { fill: none; stroke: #ffe100; stroke-width: 2px; vector-effect: non-scaling-stroke; }"""


@dataclass(frozen=True)
class Report:
    name: str
    demonstration: Clip | float
    imitation: Clip | float
    """Each is a video or, for stored features, only its length."""
    segments: list[Segment]
    detection: Timeline | None
    threshold: float = THRESHOLD
    failed_somewhere: bool = False
    pins: Sequence[Pin] = ()
    remark: str = ""
    """What the detector drew on, whose the footage is, and which models named the steps."""
    outline: Callable[[Evidence], Outlines] | None = None

    def lines(self, format: Format) -> list[str]:
        """Say what the file holds, and what it lacks."""
        suggested = sum(not segment.accepted for segment in self.segments)
        said = [f"Exported {counted(len(self.segments), 'step')} of {self.name}."]
        if suggested:
            said.append(f"Marked {suggested:,} of them as only suggested, at a threshold of {self.threshold:.0%}.")
        if format == "vtt":
            said.append("Subtitles leave out the demonstration's times.")
        return said + self.remarks() * (format == "html")

    def remarks(self) -> list[str]:
        clips = (each for each in (self.demonstration, self.imitation) if isinstance(each, Clip))
        missing = (clip.path.name for clip in clips if not clip.path.exists())
        return [f"The report of {self.name} has no pictures of {name}, which is missing." for name in missing]

    def write(self, format: Format, frames: FrameReader) -> bytes:
        ordered = segments.in_order(self.segments)
        steps = [segments.to_step(segment, self.threshold) for segment in ordered]
        makers = [("accepted" if segment.accepted else "suggested", segment.author) for segment in ordered]
        if format == "csv":
            return steps_to_csv(steps, makers)
        if format == "vtt":
            return steps_to_vtt(steps, [state for state, _ in makers], _length(self.imitation))
        rows = (self._row(*row, frames) for row in zip(ordered, steps, makers, strict=True))
        headings = "".join(f"<th>{name}</th>" for name in ("Verdict", "Step", "Demonstration", "Imitation"))
        title = escape(self.name)
        head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
        headline = escape(segments.headline(self.segments, self.detection, self.failed_somewhere))
        table = f"<table><tr>{headings}</tr>{''.join(rows)}</table>"
        return f"{head}<h1>{title}</h1><p>{headline} {escape(self.remark)}</p>{self._chart()}{table}</html>".encode()

    def _chart(self) -> str:
        if not (found := self.detection):
            return ""
        from plotly.io import to_html

        figure = charts.errors_over_time(found, _length(self.imitation), _length(self.demonstration), self.pins)
        chart = to_html(figure, {"displayModeBar": False}, full_html=False, default_height=160, validate=False)
        said = f"The chart is the error score by {found.detector}, whatever verdicts people have given."
        said += " Dotted lines are pins." * bool(self.pins)
        if not all(segment.accepted for segment in self.segments):
            said += f" Suggested steps count as errors from {self.threshold:.0%}."
        return f"{chart}<p><small>{escape(said)}</small></p>"

    def _row(self, segment: Segment, step: Step, maker: tuple[str, str], frames: FrameReader) -> str:
        edge = f"border-left: 8px {'solid' if segment.accepted else 'dashed'} {COLOURS.get(step.kind, '#999')}"
        judged = f'<td style="{edge}"><b>{verdict(step, maker[0])}</b></td>'
        outlines = self._outlines(step)
        legend = " Yellow outlines what the other picture lacks." * bool(outlines.span or outlines.demo_span)
        reason = f"<p><i>{escape(step.evidence.reason)}</i>{legend}</p>" if step.evidence else "<br>"
        words = f"<td>{escape(step.text)}{reason}<small>{escape(' by '.join(maker))}</small></td>"
        pictures = picture_cells(frames, self.demonstration, self.imitation, segment, step.evidence, outlines)
        return f"<tr>{judged}{words}{pictures}</tr>"

    def _outlines(self, step: Step) -> Outlines:
        if self.outline and step.evidence and evidence.has_differences(step.kind):
            with suppress(UserError, ModelError):  # The pictures and the reason stand without outlines.
                return self.outline(step.evidence)
        return Outlines([], [])


def report_of(workspace: Workspace, reader: Reader, comparison: Comparison, threshold: float = THRESHOLD) -> Report:
    store, key = Comparisons(reader), comparison.id
    demo, imitation = (each.clip for each in footage_of(workspace, reader, comparison))
    basis, namers = store.basis(key), sorted({step.named_by for step in store.procedure(key).steps if step.named_by})
    remarks = [basis.sentence] if basis else []
    remarks += filter(None, [credit_of(comparison)])
    remarks += [f"Steps that no person named were named by {' and '.join(namers)}."] * bool(namers)
    return Report(
        comparison.name,
        demo,
        imitation,
        store.segments(key),
        store.detection(key),
        threshold,
        comparison.failed_somewhere,
        store.hints(key).pins,
        " ".join(remarks),
        evidence.outliner(workspace, demo, imitation),
    )


def download(
    workspace: Workspace, comparison_id: int, format: Format, threshold: float
) -> tuple[str, bytes, list[str]]:
    """Return the comparison's name, the file, and what to say of it."""
    with workspace.project.read() as reader:
        report = report_of(workspace, reader, Comparisons(reader).get(comparison_id), threshold)
    if not report.segments:
        raise UserError(f"{report.name} has no steps to export. Analyse it, or add some.")
    return report.name, report.write(format, workspace.frames), report.lines(format)


def _length(video: Clip | float) -> float:
    return length_of(video) if isinstance(video, Clip) else video
