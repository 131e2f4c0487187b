"""Splits an Ogg file into its links (RFC 3533), since libsndfile decodes only the first of a chain."""

from functools import lru_cache
from pathlib import Path

from benchmark.data.decoding.stream import AudioDecodeError, ByteRange, get_file_version
from benchmark.data.decoding.tags import skip_tags

_CAPTURE_PATTERN = b"OggS"
_PAGE_HEADER_BYTES = 27
_FLAGS_INDEX = 5
_FIRST_PAGE_FLAG = 0x02
_LAST_PAGE_FLAG = 0x04
_MAX_PAGE_BYTES = 65307


def is_vorbis_or_opus(signature: bytes) -> bool:
    """Return whether the file that begins with `signature` is Ogg, with Vorbis or Opus as its first stream."""
    first_packet = signature[_PAGE_HEADER_BYTES + 1 :]
    return signature.startswith(_CAPTURE_PATTERN) and first_packet.startswith((b"\x01vorbis", b"OpusHead"))


def find_ogg_links(path: Path, start: int) -> tuple[ByteRange, ...]:
    """Return the byte range of each link of the Ogg file at `path`, whose first page is at the offset `start`.

    Raises:
        AudioDecodeError: If the file ends within a page, or has other data between its pages.
    """
    return _scan_pages(path, start, get_file_version(path))


@lru_cache(maxsize=64)  # every segment of a long recording opens the file
def _scan_pages(path: Path, start: int, file_version: tuple[int, int, int]) -> tuple[ByteRange, ...]:
    file_bytes = file_version[0]
    links: list[ByteRange] = []
    offset = start
    previous_flags = 0
    with path.open("rb") as file:
        while (page_start := skip_tags(file, offset)) < file_bytes:
            header = file.read(_PAGE_HEADER_BYTES)
            if not header.startswith(_CAPTURE_PATTERN):
                if previous_flags & _LAST_PAGE_FLAG and _CAPTURE_PATTERN not in header + file.read(_MAX_PAGE_BYTES):
                    break
                raise AudioDecodeError(path, f"truncated or damaged at byte {page_start:,}")
            segment_count = header[-1]
            offset = page_start + _PAGE_HEADER_BYTES + segment_count + sum(file.read(segment_count))
            if offset > file_bytes:
                raise AudioDecodeError(path, "truncated")
            flags = header[_FLAGS_INDEX]
            # Multiplexed streams begin with consecutive first pages, within one link.
            if not links or flags & ~previous_flags & _FIRST_PAGE_FLAG:
                links.append(ByteRange(page_start, offset))
            else:
                links[-1] = ByteRange(links[-1].start, offset)
            previous_flags = flags
    return tuple(links)
