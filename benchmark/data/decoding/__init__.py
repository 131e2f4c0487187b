"""Opens an audio file as a stream of sample blocks.

The file's first bytes select the library, whatever its extension, and the other library is never tried:

    libsndfile   WAV, RF64, W64, AIFF, AU, NIST SPHERE, and Ogg with Vorbis or Opus
    FFmpeg       everything else: FLAC, MP3, AAC, MP4, WebM and so on
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import soundfile

from benchmark.data.decoding.chunks import find_chunk_layout, locate_samples
from benchmark.data.decoding.ogg import find_ogg_links, is_vorbis_or_opus
from benchmark.data.decoding.sndfile import open_sndfile_stream
from benchmark.data.decoding.stream import AudioDecodeError, AudioStream, ByteRange
from benchmark.data.decoding.tags import skip_tags
lazy from benchmark.data.decoding.ffmpeg import open_ffmpeg_stream

__all__ = ["AudioDecodeError", "AudioStream", "open_audio_stream"]

_SIGNATURE_BYTES = 64
_AU_AND_SPHERE_SIGNATURES = (b".snd", b"dns.", b"NIST_1A")


@contextmanager
def open_audio_stream(path: Path) -> Iterator[AudioStream]:
    """Open the audio file at `path`.

    Raises:
        AudioDecodeError: If the file is missing, empty, damaged or truncated. Reading the stream raises it too.
    """
    try:
        with path.open("rb") as file:
            start = skip_tags(file, 0)
            signature = file.read(_SIGNATURE_BYTES)
            size_bytes = file.seek(0, 2)
            if not size_bytes:
                raise AudioDecodeError(path, "empty")
            if layout := find_chunk_layout(signature):
                stream_context = open_sndfile_stream(path, [locate_samples(path, file, start, layout)])
            elif is_vorbis_or_opus(signature):
                stream_context = open_sndfile_stream(path, find_ogg_links(path, start))
            elif signature.startswith(_AU_AND_SPHERE_SIGNATURES):
                stream_context = open_sndfile_stream(path, [ByteRange(start, size_bytes)])
            else:
                stream_context = open_ffmpeg_stream(path, ByteRange(start, size_bytes))
        with stream_context as stream:
            yield stream
    except FileNotFoundError:
        raise AudioDecodeError(path, "missing") from None
    except OSError as error:
        raise AudioDecodeError(path, str(error.strerror).lower()) from None
    except soundfile.LibsndfileError as error:
        raise AudioDecodeError(path, f"damaged ({error.error_string.strip('.')})") from None
