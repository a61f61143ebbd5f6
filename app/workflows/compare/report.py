"""One timeline as CSV, WebVTT, or an HTML page that needs no other file."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Literal

from app.errors import UserError
from app.formats.timelines import steps_to_csv, steps_to_vtt, verdict
from app.formats.words import counted
from app.media import Clip, FrameReader
from app.project import Reader
from app.project.comparisons import Comparison, Comparisons, Segment, Span
from app.workflows.compare import charts, length_of, segments
from app.workflows.compare.library import footage_of, frame_at
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import THRESHOLD, Step, Timeline

Format = Literal["csv", "vtt", "html"]
FORMATS: tuple[Format, ...] = ("csv", "vtt", "html")
COLOURS = {"ok": "#009e73", "wrong": "#d55e00", "missed": "#cc79a7", "extra": "#e69f00", "out_of_order": "#56b4e9"}
_STYLE = """body { font: 15px system-ui, sans-serif; max-width: 1000px; margin: 2em auto; padding: 0 1em; }
table { border-collapse: collapse; width: 100%; } td, th { padding: 6px 10px; text-align: left; vertical-align: top; }
tr { border-top: 1px solid #ccc; } img { display: block; max-width: 200px; } small { color: #555; }"""


@dataclass(frozen=True)
class Report:
    name: str
    demonstration: Clip
    imitation: Clip
    segments: list[Segment]
    detection: Timeline | None
    threshold: float = THRESHOLD
    failed_somewhere: bool = False

    def lines(self, format: Format) -> list[str]:
        """Say what the file holds, and what it lacks."""
        suggested = sum(not segment.accepted for segment in self.segments)
        said = [f"Exported {counted(len(self.segments), 'step')} of {self.name}."]
        if suggested:
            said.append(f"Marked {suggested:,} of them as only suggested, at a threshold of {self.threshold:.2f}.")
        if format == "vtt":
            said.append("Subtitles leave out the demonstration's times.")
        return said + self.remarks() * (format == "html")

    def remarks(self) -> list[str]:
        missing = (clip.path.name for clip in (self.demonstration, self.imitation) if not clip.path.exists())
        return [f"The report of {self.name} has no pictures of {name}, which is missing." for name in missing]

    def write(self, format: Format, frames: FrameReader) -> bytes:
        ordered = segments.in_order(self.segments)
        steps = [segments.to_step(segment, self.threshold) for segment in ordered]
        makers = [("accepted" if segment.accepted else "suggested", segment.author) for segment in ordered]
        if format == "csv":
            return steps_to_csv(steps, makers)
        if format == "vtt":
            return steps_to_vtt(steps, [state for state, _ in makers], length_of(self.imitation))
        rows = (self._row(*row, frames) for row in zip(ordered, steps, makers, strict=True))
        headings = "".join(f"<th>{name}</th>" for name in ("Verdict", "Step", "Demonstration", "Imitation"))
        title = escape(self.name)
        head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
        headline = escape(segments.headline(self.segments, self.detection, self.failed_somewhere))
        table = f"<table><tr>{headings}</tr>{''.join(rows)}</table>"
        return f"{head}<h1>{title}</h1><p>{headline}</p>{self._chart()}{table}</html>".encode()

    def _chart(self) -> str:
        if not (found := self.detection):
            return ""
        from plotly.io import to_html

        figure = charts.errors_over_time(found, length_of(self.imitation), length_of(self.demonstration))
        chart = to_html(figure, {"displayModeBar": False}, full_html=False, default_height=160, validate=False)
        said = f"The chart is the error score by {found.detector}, and does not follow corrections."
        if not all(segment.accepted for segment in self.segments):
            said += f" Suggested steps count as errors from {self.threshold:.2f}."
        return f"{chart}<p><small>{escape(said)}</small></p>"

    def _row(self, segment: Segment, step: Step, maker: tuple[str, str], frames: FrameReader) -> str:
        edge = f"border-left: 8px {'solid' if segment.accepted else 'dashed'} {COLOURS.get(step.kind, '#999')}"
        judged = f'<td style="{edge}"><b>{verdict(step, maker[0])}</b></td>'
        words = f"<td>{escape(step.text)}<br><small>{escape(' by '.join(maker))}</small></td>"
        shots = _shot(self.demonstration, segment.demo_span, frames) + _shot(self.imitation, segment.span, frames)
        return f"<tr>{judged}{words}{shots}</tr>"


def report_of(workspace: Workspace, reader: Reader, comparison: Comparison, threshold: float = THRESHOLD) -> Report:
    store = Comparisons(reader)
    demo, imitation = footage_of(workspace, reader, comparison)
    stored = store.segments(comparison.id), store.detection(comparison.id)
    return Report(comparison.name, demo.clip, imitation.clip, *stored, threshold, comparison.failed_somewhere)


def download(
    workspace: Workspace, comparison_id: int, format: Format, threshold: float
) -> tuple[str, bytes, list[str]]:
    """Return the comparison's name, the file, and what to say of it."""
    with workspace.project.read() as reader:
        report = report_of(workspace, reader, Comparisons(reader).get(comparison_id), threshold)
    if not report.segments:
        raise UserError(f"{report.name} has no steps to export. Analyse it, or add some.")
    return report.name, report.write(format, workspace.frames), report.lines(format)


def _shot(clip: Clip, span: Span | None, frames: FrameReader) -> str:
    if span is None:
        return "<td></td>"
    picture = ""
    # A report is still worth having when its videos have moved.
    with suppress(UserError):
        jpeg = frames.preview(clip, frame_at(clip, sum(span) / 2), 320)
        picture = f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    return f"<td>{picture}<small>{span[0]:.1f} to {span[1]:.1f} s</small></td>"
