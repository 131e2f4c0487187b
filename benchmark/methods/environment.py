"""The software that results depend on. Its versions are stored with each run, but are not part of any key."""

import platform
from collections.abc import Iterable
from importlib.metadata import version

from benchmark.methods.loader import compute_package_digest

RECORDED_LIBRARIES = (
    *("escbench", "torch", "torchaudio", "torchvision", "numpy", "scipy", "scikit-learn"),
    *("librosa", "soundfile", "soxr", "av"),
)


def get_software_versions(extra_libraries: Iterable[str] = ()) -> dict[str, str]:
    """Return the versions of Python, `RECORDED_LIBRARIES` and `extra_libraries`, and the digest of escbench's code."""
    library_versions = {library: version(library) for library in (*RECORDED_LIBRARIES, *extra_libraries)}
    return {"python": platform.python_version(), **library_versions, "code": compute_package_digest()}
