"""Lines two videos up by their sound."""

from dataclasses import dataclass

import av
import numpy as np
from av.stream import Discard
from numpy.typing import NDArray
from scipy import fft, ndimage

from app.errors import UserError
from app.media.clip import Clip
from app.media.files import status_of
from app.media.video import decoding, open_container

LISTENED_SECONDS = 600
_RATE = 8000
_HOP, _WINDOW = 40, 256
_STEPS_A_SECOND = _RATE // _HOP
_BAND_EDGES = np.geomspace(4, _WINDOW // 2, 13).astype(int)[:-1]
_LEAST_OVERLAP = 1.0
_SAME_PEAK = 0.1
"""Seconds. A lag this near to the best is no rival to it."""
_CLEAR = 2.0
"""How many times better than its best rival a lag must fit to be trusted."""


@dataclass(frozen=True)
class Lag:
    seconds: float
    """The reference's time at the other video's time zero."""
    clarity: float
    """How many times better this lag fits than any other."""

    @property
    def is_clear(self) -> bool:
        return self.clarity >= _CLEAR


@dataclass(frozen=True)
class Onsets:
    """How sharply the sound rises in each pitch band. Unlike the waveform, this is alike at any microphone."""

    strengths: NDArray[np.float32]
    start: float


def read_onsets(clip: Clip) -> Onsets:
    samples, start = _read_sound(clip)
    if len(samples) < _RATE * _LEAST_OVERLAP + 2 * _WINDOW:
        raise UserError(f"{clip.path} has too little sound to line it up.")
    if not samples.any():
        raise UserError(f"{clip.path} is silent.")
    windows = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::_HOP]
    taper = np.hanning(_WINDOW).astype(np.float32)
    pieces = np.array_split(windows, len(windows) // 4096 + 1)
    power = np.vstack([np.add.reduceat(np.abs(fft.rfft(piece * taper)) ** 2, _BAND_EDGES, axis=1) for piece in pieces])
    loudness = np.log(power + np.median(power, axis=0) + 1e-4 * power.mean() + 1e-20)
    rise = np.maximum(loudness[3:] - loudness[:-3], 0)
    rise -= ndimage.uniform_filter1d(rise, _STEPS_A_SECOND // 2, axis=0)
    # Every recording opens with a rise from the codec's silence, which would line up any two at zero.
    rise[: _STEPS_A_SECOND // 10] = 0
    return Onsets(rise / (rise.std(axis=0) + 1e-9), start)


def find_lag(reference: Onsets, other: Onsets) -> Lag:
    ours, theirs = reference.strengths, other.strengths
    length = fft.next_fast_len(len(ours) + len(theirs), real=True)
    spectrum = (fft.rfft(ours, length, axis=0) * fft.rfft(theirs, length, axis=0).conj()).sum(axis=1)
    least = int(_LEAST_OVERLAP * _STEPS_A_SECOND)
    lags = np.arange(least - len(theirs), len(ours) - least + 1)
    overlap = np.minimum(len(ours), lags + len(theirs)) - np.maximum(lags, 0)
    # Chance agreement grows with the root of the overlap. A short one can be a single loud sound, so it gains no more.
    fit = fft.irfft(spectrum, length)[lags] / np.sqrt(np.maximum(overlap, overlap.max() / 2))
    best = int(fit.argmax())
    rivals = fit[np.abs(lags - lags[best]) > _SAME_PEAK * _STEPS_A_SECOND]
    clarity = fit[best] / rivals.max() if len(rivals) and rivals.max() > 0 else 0
    return Lag(float(lags[best] / _STEPS_A_SECOND + reference.start - other.start), float(clarity))


def _read_sound(clip: Clip) -> tuple[NDArray[np.float32], float]:
    """Return mono samples, and the video's time at the first."""
    status_of(clip.path)
    if clip.kind != "video":
        raise UserError(f"{clip.path} has no sound.")
    with decoding(clip.path), open_container(clip.path) as container:
        track = next((track for track in container.streams.audio if track.codec_context), None)
        if track is None:
            raise UserError(f"{clip.path} has no sound.")
        for stream in container.streams:
            stream.discard = Discard.default if stream.index == track.index else Discard.all
        resampler = av.AudioResampler("flt", "mono", _RATE)
        samples, count, start = np.zeros(LISTENED_SECONDS * _RATE, np.float32), 0, None
        for frame in container.decode(track):
            start = frame.time or 0.0 if start is None else start
            for piece in resampler.resample(frame):
                values = piece.to_ndarray()[0, : len(samples) - count]
                samples[count : count + len(values)] = values
                count += len(values)
            if count == len(samples):
                break
    return samples[:count], (start or 0.0) - float(clip.ticks[0]) * clip.tick_seconds
