"""Finds the true end of the samples in a WAV, RF64, W64 or AIFF file.

libsndfile trusts a data chunk's size if it is too small, and reduces it without an error if it is too large. Either
would shorten the audio silently, so the size is checked here, and corrected in the view that libsndfile reads.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from benchmark.data.decoding.stream import AudioDecodeError, ByteRange

_SIZE_TOLERANCE_BYTES = 64  # some encoders declare a size that is wrong by a few bytes
_MAX_PADDING_BYTES = 4096  # some recorders fill the last disk block with zeros
_TRAILER_SEARCH_BYTES = 4096
_MAX_CHUNK_COUNT = 1000
_DS64_DATA_SIZE_OFFSET = 28
# What encoders declare when they cannot seek back: about 2 GiB or 4 GiB, or the maximum of a 64-bit field.
_PLACEHOLDER_SIZES = (
    range(0x7EFF0000, 0x7F010000),
    range(0x7FFF0000, 0x80010000),
    range(0xFFFF0000, 2**32),
    range(2**62, 2**64),
)
_CHUNK_ID = re.compile(rb"[A-Za-z_][ -~]{3}")
_TRAILER = re.compile(rb"LIST....(INFO|adtl)|(id3|ID3) ....ID3|ID3[\x02-\x04]\x00|APETAGEX", re.DOTALL)
_KNOWN_CHUNK_ID = re.compile(rb"LIST|JUNK|PAD |cue |smpl|inst|acid|bext|iXML|_PMX|AFAn|LGWV|SMED|minf|COMM|MARK")
_ID3V1_BYTES = 128


@dataclass(frozen=True)
class ChunkLayout:
    """How a container format lays out its chunks.

    Attributes:
        signature: A regular expression for the file's header, which the first chunk follows.
        byte_order: The byte order of the sizes.
        data_id: The start of the ID of the chunk that holds the samples.
        id_bytes: The length of a chunk's ID.
        size_bytes: The length of a chunk's size field.
        alignment_bytes: Each chunk is padded to a multiple of this.
        counted_header_bytes: How much of a chunk's own header its size includes.
        has_ds64: Whether the data chunk's size is in a `ds64` chunk instead.
    """

    signature: bytes
    byte_order: Literal["little", "big"]
    data_id: bytes = b"data"
    id_bytes: int = 4
    size_bytes: int = 4
    alignment_bytes: int = 2
    counted_header_bytes: int = 0
    has_ds64: bool = False

    @property
    def header_bytes(self) -> int:
        """The length of a chunk's header."""
        return self.id_bytes + self.size_bytes


_LAYOUTS = (
    ChunkLayout(rb"RIFF....WAVE", "little"),
    ChunkLayout(rb"RIFX....WAVE", "big"),
    ChunkLayout(rb"RF64....WAVE", "little", has_ds64=True),
    ChunkLayout(rb"riff.{20}wave", "little", id_bytes=16, size_bytes=8, alignment_bytes=8, counted_header_bytes=24),
    ChunkLayout(rb"FORM....AIF[FC]", "big", data_id=b"SSND"),
)


def find_chunk_layout(signature: bytes) -> ChunkLayout | None:
    """Return the layout of the file that begins with `signature`, or None if it has another format."""
    return next((layout for layout in _LAYOUTS if re.match(layout.signature, signature, re.DOTALL)), None)


def locate_samples(path: Path, file: BinaryIO, start: int, layout: ChunkLayout) -> ByteRange:
    """Return the view of a file in which the data chunk has its true size.

    Args:
        path: The file's path, for messages.
        file: The open file.
        start: The offset of the container's header.
        layout: The container's layout.

    Raises:
        AudioDecodeError: If the file is truncated, or the end of its samples is ambiguous.
    """
    file_bytes = file.seek(0, 2)
    data_start = _find_data_chunk(path, file, start, layout) + layout.header_bytes
    if layout.has_ds64:
        size_offset, size_bytes = start + _DS64_DATA_SIZE_OFFSET, 8
    else:
        size_offset, size_bytes = data_start - layout.size_bytes, layout.size_bytes
    declared_size = int.from_bytes(_read_at(file, size_offset, size_bytes), layout.byte_order)
    declared_stop = data_start + max(0, declared_size - layout.counted_header_bytes)

    if declared_stop > file_bytes + _SIZE_TOLERANCE_BYTES:
        if not any(declared_size in sizes for sizes in _PLACEHOLDER_SIZES):
            raise AudioDecodeError(
                path,
                f"truncated: its header declares {declared_stop - data_start:,} bytes of audio, "
                f"but {file_bytes - data_start:,} follow",
            )
    elif _is_end_of_samples(path, file, declared_stop, layout):
        return ByteRange(start, file_bytes)

    stop = _find_trailer(file, data_start)
    true_size = stop - data_start + layout.counted_header_bytes
    if true_size >= 256**size_bytes:
        raise AudioDecodeError(path, "over 4 GiB, which its header cannot describe; convert it to RF64 or FLAC")
    return ByteRange(start, stop, patch_offset=size_offset, patch=true_size.to_bytes(size_bytes, layout.byte_order))


def _find_data_chunk(path: Path, file: BinaryIO, start: int, layout: ChunkLayout) -> int:
    """Return the offset of the data chunk's header."""
    file_bytes = file.seek(0, 2)
    offset = start + layout.header_bytes + layout.id_bytes
    for _ in range(_MAX_CHUNK_COUNT):
        if offset + layout.header_bytes > file_bytes:
            break
        header = _read_at(file, offset, layout.header_bytes)
        if header.startswith(layout.data_id):
            return offset
        body_bytes = max(0, int.from_bytes(header[layout.id_bytes :], layout.byte_order) - layout.counted_header_bytes)
        offset += layout.header_bytes + body_bytes
        # Some encoders omit the zeros that pad a chunk.
        if offset < file_bytes and _read_at(file, offset, 1) == b"\0":
            offset += -body_bytes % layout.alignment_bytes
    raise AudioDecodeError(path, "truncated or damaged: it has no data chunk")


def _is_end_of_samples(path: Path, file: BinaryIO, offset: int, layout: ChunkLayout) -> bool:
    """Return whether what follows `offset` is padding, a tag or another chunk, rather than more samples."""
    remaining_bytes = file.seek(0, 2) - offset
    following = _read_at(file, offset, _MAX_PADDING_BYTES + _SIZE_TOLERANCE_BYTES)
    unpadded = following.lstrip(b"\0")
    if remaining_bytes <= _SIZE_TOLERANCE_BYTES or (remaining_bytes <= _MAX_PADDING_BYTES and not unpadded):
        return True
    if find_chunk_layout(unpadded):
        raise AudioDecodeError(path, "several files are concatenated in it; join them with an audio editor")
    nearby = _read_at(file, max(0, offset - _SIZE_TOLERANCE_BYTES), 2 * _SIZE_TOLERANCE_BYTES)
    if _TRAILER.search(nearby) or _TRAILER.match(unpadded) or _KNOWN_CHUNK_ID.match(unpadded):
        return True
    if unpadded.startswith(b"TAG") and len(unpadded) == _ID3V1_BYTES:
        return True
    chunk_size = int.from_bytes(unpadded[layout.id_bytes : layout.header_bytes], layout.byte_order)
    return bool(_CHUNK_ID.match(unpadded)) and chunk_size <= remaining_bytes


def _find_trailer(file: BinaryIO, data_start: int) -> int:
    """Return the offset of the tags at the end of `file`, or its size if it has none."""
    tail_start = max(data_start, file.seek(0, 2) - _TRAILER_SEARCH_BYTES)
    tail = _read_at(file, tail_start, _TRAILER_SEARCH_BYTES)
    if match := _TRAILER.search(tail):
        return tail_start + match.start()
    if len(tail) >= _ID3V1_BYTES and tail[-_ID3V1_BYTES:].startswith(b"TAG"):
        return tail_start + len(tail) - _ID3V1_BYTES
    return tail_start + len(tail)


def _read_at(file: BinaryIO, offset: int, byte_count: int) -> bytes:
    file.seek(offset)
    return file.read(byte_count)
