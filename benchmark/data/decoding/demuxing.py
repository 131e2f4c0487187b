"""Reads the packets and the length of a compressed file with FFmpeg.

MP3 and raw AAC are frame sequences: they have no timestamps, may have tags between frames, and FFmpeg only estimates
their length.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

import av
from av.container import InputContainer

from benchmark.data.decoding.stream import AudioDecodeError, ByteRange, FileView, get_file_version
from benchmark.data.decoding.tags import TAG_HEADER_BYTES, measure_tag_bytes, skip_tags

# Playlists are excluded, because FFmpeg would open the files and addresses that they name.
_OPEN_OPTIONS = {"format_whitelist": "aac,amr,asf,caf,flac,matroska,mov,mp3,ogg,wav,wv"}
_INDEX_INTERVAL_SECONDS = 1
_XING_SEARCH_BYTES = 64
_XING_FRAME_COUNT = re.compile(rb"(?:Xing|Info)\0\0\0[\x01\x03\x05\x07\x09\x0b\x0d\x0f](....)", re.DOTALL)
_MIN_MPEG1_RATE_HZ = 32000
_MPEG1_FRAME_SAMPLES = 1152


@dataclass(frozen=True)
class Demuxer:
    """The first audio stream of `container`, which is open on `byte_range` of the file at `path`."""

    path: Path
    byte_range: ByteRange
    container: InputContainer
    stream: av.AudioStream

    @property
    def is_frame_sequence(self) -> bool:
        """Whether the file is MP3 or raw AAC."""
        return self.container.format.name in ("mp3", "aac")

    @property
    def is_flac(self) -> bool:
        """Whether the file is native FLAC, whose length and frame positions are exact."""
        return self.container.format.name == "flac"

    @property
    def time_base(self) -> Fraction:
        """The unit of the stream's timestamps, in seconds."""
        time_base = self.stream.time_base
        return Fraction(time_base.numerator, time_base.denominator) if time_base else Fraction(1)

    def get_declared_sample_count(self, rate_hz: int) -> int | None:
        """Return the length that the file declares at `rate_hz`, or None if there is none or only an estimate."""
        if self.is_frame_sequence:
            with FileView(self.path, self.byte_range) as view:
                match = _XING_FRAME_COUNT.search(view.read(_XING_SEARCH_BYTES))
            frame_samples = _MPEG1_FRAME_SAMPLES if rate_hz >= _MIN_MPEG1_RATE_HZ else _MPEG1_FRAME_SAMPLES // 2
            return int.from_bytes(match[1]) * frame_samples if match else None
        if self.container.format.name == "amr":
            return None
        if self.stream.duration:
            return round(self.stream.duration * self.time_base * rate_hz)
        if self.container.duration and len(self.container.streams) == 1:
            return round(self.container.duration * rate_hz / av.time_base)
        return None

    def read_packets(self) -> Iterator[av.Packet]:
        """Yield the stream's packets without tags, and last an empty packet that flushes the decoder."""
        packets = self.container.demux(self.stream)
        if self.is_frame_sequence:
            return self._remove_tags(packets)
        return self._check_continuity(packets) if self.is_flac else packets

    def _check_continuity(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        """Raise `AudioDecodeError` at a gap in the timestamps, since FFmpeg drops damaged FLAC frames silently."""
        expected_timestamp = None
        for packet in packets:
            if packet.pts is not None:
                if expected_timestamp is not None and packet.pts != expected_timestamp:
                    seconds = float(expected_timestamp * self.time_base)
                    raise AudioDecodeError(self.path, f"damaged at {seconds:.1f} s, or several files are concatenated")
                expected_timestamp = packet.pts + (packet.duration or 0)
            yield packet

    def _remove_tags(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        tags_stop = 0
        for packet in packets:
            if not packet.size or packet.pos is None:
                yield packet
                continue
            offset = self.byte_range.start + packet.pos
            if offset >= tags_stop and measure_tag_bytes(bytes(memoryview(packet)[:TAG_HEADER_BYTES])):
                with self.path.open("rb") as file:
                    tags_stop = skip_tags(file, offset)
            if offset >= tags_stop:
                yield packet
            elif offset + packet.size > tags_stop:
                # FFmpeg prepends whatever is not a frame to the next frame.
                remainder = av.Packet(bytes(packet)[tags_stop - offset :])
                remainder.duration = packet.duration
                yield remainder


@contextmanager
def open_demuxer(path: Path, byte_range: ByteRange) -> Iterator[Demuxer]:
    """Open `byte_range` of the file at `path`. FFmpeg does not see the name, so the content decides the format.

    Raises:
        AudioDecodeError: If the file has no audio stream, or FFmpeg fails while it is open.
    """
    reason = "damaged, or not audio"
    try:
        with (
            FileView(path, byte_range) as view,
            av.open(view, "r", container_options=_OPEN_OPTIONS) as container,
        ):
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise AudioDecodeError(path, "has no audio stream in a supported codec")
            reason = "truncated or damaged"
            yield Demuxer(path, byte_range, container, container.streams.audio[0])
    except av.FFmpegError:
        raise AudioDecodeError(path, reason) from None


def find_indexed_frame(path: Path, byte_range: ByteRange, seconds: float) -> tuple[float, ByteRange]:
    """Return the time of a frame shortly before `seconds` in a frame sequence, and the bytes from that frame on."""
    times, offsets = _build_frame_index(path, byte_range, get_file_version(path))
    index = max(0, bisect_right(times, seconds) - 1)
    return times[index], ByteRange(offsets[index], byte_range.stop)


@lru_cache(maxsize=16)  # every segment of a long recording needs the index
def _build_frame_index(
    path: Path, byte_range: ByteRange, file_version: tuple[int, int, int]
) -> tuple[list[float], list[int]]:
    """Return the start times and the file offsets of one frame per interval, without decoding."""
    times, offsets = [0.0], [byte_range.start]
    with open_demuxer(path, byte_range) as demuxer:
        tick_seconds = float(demuxer.time_base)
        # The start time is the encoder's delay, which the decoder discards.
        ticks = -(demuxer.stream.start_time or 0)
        for packet in demuxer.read_packets():
            if packet.size and packet.pos is not None and ticks * tick_seconds >= times[-1] + _INDEX_INTERVAL_SECONDS:
                times.append(ticks * tick_seconds)
                offsets.append(byte_range.start + packet.pos)
            ticks += packet.duration or 0
    return times, offsets
