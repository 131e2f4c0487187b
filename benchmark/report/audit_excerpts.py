"""The waveforms and the playable audio of the audit's page."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soundfile

from benchmark.data.audio import Segment, decode_audio
from benchmark.data.cache import list_audio_files
from benchmark.data.dataset import Dataset

PLAYBACK_RATE_HZ = 22050
PLAYBACK_GAIN = 0.8
CONTEXT_SECONDS = 4
WAVEFORM_BIN_COUNT = 300


@dataclass(frozen=True)
class Excerpt:
    """A segment of a clip, drawn with its context.

    Attributes:
        left: The start of the drawn range, on an axis on which the segment runs from 0 to 1.
        right: Its end.
        peak_levels: The peak amplitude in each time bin of that range, in percent. Empty without audio.
        mp3_base64: The audio of the segment alone. Empty without audio.
    """

    left: float
    right: float
    peak_levels: Sequence[int] = ()
    mp3_base64: str = ""


def build_excerpt(dataset: Dataset, clip_index: int, *, start_seconds: float, seconds: float) -> Excerpt:
    """Cut the segment that lasts `seconds` from `start_seconds` out of the clip `clip_index` of `dataset`."""
    first_seconds = max(0, start_seconds - CONTEXT_SECONDS)
    last_seconds = min(get_clip_seconds(dataset, clip_index), start_seconds + seconds + CONTEXT_SECONDS)
    left, right = (first_seconds - start_seconds) / seconds, (last_seconds - start_seconds) / seconds
    if not dataset.has_column("sha256") or last_seconds <= first_seconds:
        return Excerpt(left, right)

    [file] = list_audio_files(dataset.clips.iloc[[clip_index]])
    file_offset_seconds = file.segment.start_seconds if file.segment else 0
    drawn_range = Segment(file_offset_seconds + first_seconds, file_offset_seconds + last_seconds)
    waveform = decode_audio(file.path, PLAYBACK_RATE_HZ, drawn_range)
    # The padding gives every time bin at least one sample.
    amplitudes = np.pad(
        np.abs(_normalize_peak(waveform)).max(axis=0), (0, max(0, WAVEFORM_BIN_COUNT - waveform.shape[1]))
    )
    start_sample = round(max(0, start_seconds - first_seconds) * PLAYBACK_RATE_HZ)
    segment = waveform[:, start_sample : start_sample + round(seconds * PLAYBACK_RATE_HZ)]
    return Excerpt(
        left,
        right,
        peak_levels=[round(100 * chunk.max()) for chunk in np.array_split(amplitudes, WAVEFORM_BIN_COUNT)],
        mp3_base64=_encode_mp3_base64(PLAYBACK_GAIN * _normalize_peak(segment)),
    )


def get_clip_seconds(dataset: Dataset, clip_index: int) -> float:
    """Return the duration of the clip `clip_index` of `dataset`: that of its audio, or else by its times."""
    clip = dataset.clips.iloc[clip_index]
    if dataset.has_column("sha256"):
        return float(clip["samples"] / clip["rate_hz"])
    return float(clip["end"] - clip["start"])


def _normalize_peak(waveform: np.ndarray) -> np.ndarray:
    return waveform / max(np.abs(waveform).max(initial=0), 1e-9)


def _encode_mp3_base64(waveform: np.ndarray) -> str:
    buffer = io.BytesIO()
    soundfile.write(buffer, waveform.T, PLAYBACK_RATE_HZ, format="MP3")
    return base64.b64encode(buffer.getvalue()).decode()
