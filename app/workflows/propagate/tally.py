"""A propagation's progress."""

from app.workflows.runtime.jobs import Job


class Tally:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.frames = 0
        """How many suggestions have been written."""
        self.left = 0
        """In frames to track, and looks to take."""

    def tick(self, frames: int) -> None:
        self.frames += frames
        self.spend(frames)

    def spend(self, units: int) -> None:
        self.left = max(self.left - units, 1)
        self.job.progress(self.job.done + units, self.job.done + units + self.left)
