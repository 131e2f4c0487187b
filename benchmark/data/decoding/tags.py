"""Measures the ID3 and APE tags that taggers put before, between and after audio data."""

from typing import BinaryIO

TAG_HEADER_BYTES = 32
_ID3V1_BYTES = 128
_ID3V2_HEADER_BYTES = 10
_ID3V2_FOOTER_FLAG = 0x10
_APE_IS_HEADER_FLAG = 0x20


def measure_tag_bytes(header: bytes) -> int:
    """Return the size of the tag whose first `TAG_HEADER_BYTES` bytes are `header`, or 0 if it is no tag."""
    if len(header) < TAG_HEADER_BYTES:
        return 0
    if header.startswith(b"ID3"):
        # The size has 7 bits per byte.
        body_bytes = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(reversed(header[6:10])))
        footer_bytes = _ID3V2_HEADER_BYTES if header[5] & _ID3V2_FOOTER_FLAG else 0
        return _ID3V2_HEADER_BYTES + body_bytes + footer_bytes
    if header.startswith(b"TAG"):
        return _ID3V1_BYTES
    if header.startswith(b"APETAGEX") and header[23] & _APE_IS_HEADER_FLAG:
        return TAG_HEADER_BYTES + int.from_bytes(header[12:16], "little")
    return 0


def skip_tags(file: BinaryIO, offset: int) -> int:
    """Seek past the tags, if any, that begin at `offset` in `file`, and return the new offset."""
    while True:
        file.seek(offset)
        tag_bytes = measure_tag_bytes(file.read(TAG_HEADER_BYTES))
        if not tag_bytes:
            return file.seek(offset)
        offset += tag_bytes
