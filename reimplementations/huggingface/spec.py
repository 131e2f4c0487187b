"""Builds the spec of an `hf:` method. This imports neither torch nor transformers, and downloads no weights."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

lazy from huggingface_hub import hf_hub_download
lazy from huggingface_hub.errors import EntryNotFoundError

from benchmark.method import PROFILES, FamilyMember, Notes, Spec
from reimplementations.settings import validate_minimums

CONFIG_FILE = "config.json"
FRONT_END_FILES = ("preprocessor_config.json", "processor_config.json")
"""A feature extractor is saved in the first, or as part of a processor in the second."""
MODEL_FILE_SUFFIXES = (".json", ".safetensors", ".bin")


@dataclass(frozen=True)
class ProbeSettings:
    inner_folds: int = 5
    """The number of grouped folds of the training clips on which the regularization is selected."""

    def __post_init__(self) -> None:
        validate_minimums(self, inner_folds=2)


@dataclass(frozen=True, kw_only=True)
class ModelFiles:
    """Where a model's files are."""

    location: str
    """The repository or the directory of the weights."""
    commit: str | None
    config_directory: Path
    """Holds the configuration of the model and of its front end, so that a job with cached embeddings is offline."""
    digest: str
    """The commit, or a hash of a directory's files."""


def build_family_member(location: str) -> FamilyMember:
    """Identify a model, and build the spec of its probe.

    Args:
        location: A directory that `save_pretrained` wrote, `REPOSITORY`, or `REPOSITORY@REVISION`.

    Returns:
        The method. Its digest is the repository's commit, or a hash of the directory's files.

    Raises:
        ValueError: If transformers is not installed, or the model cannot be found.
    """
    if not find_spec("transformers"):
        raise ValueError("it needs the transformers library. Install it with: pip install transformers")
    directory = Path(location).expanduser()
    if (directory / CONFIG_FILE).is_file():
        directory = directory.resolve()
        files = ModelFiles(
            location=str(directory), commit=None, config_directory=directory, digest=_hash_model_directory(directory)
        )
        name, reference, title = directory.name, str(directory), f"the local model {directory.name}"
    elif directory.is_dir() or location.startswith((".", "/", "~")):
        raise ValueError(f"there is no file {directory / CONFIG_FILE}. Name a directory that save_pretrained wrote")
    else:
        name, _, revision = location.partition("@")
        files = _download_configuration(name, revision or None)
        reference, title = f"hf:{name}@{files.commit}", f"{name} (commit {files.digest[:10]})"
    if not any((files.config_directory / file_name).is_file() for file_name in FRONT_END_FILES):
        raise ValueError(f"it has no {FRONT_END_FILES[0]}. An audio model needs the files of its feature extractor")
    return FamilyMember(name=f"hf:{name}", reference=reference, digest=files.digest, spec=_build_spec(title, files))


def _build_spec(title: str, files: ModelFiles) -> Spec:
    return Spec(
        method="reimplementations.huggingface.probe:LinearProbe",
        revision=1,
        profiles=dict.fromkeys(PROFILES, ProbeSettings()),
        notes=Notes(
            summary=f"A linear probe on the frozen audio encoder of {title}.",
            paper="Logistic regression on the standardized embedding. Its regularization is selected on folds of the "
            "training clips that keep each recording whole.",
            quick="The same.",
            pretrained_on_audio=True,
        ),
        arguments={"files": files},
        keeps_weights=True,
    )


@cache
def _download_configuration(repository: str, revision: str | None) -> ModelFiles:
    """Resolve `revision` to a commit, the same throughout a process. Offline, it is the one downloaded last."""
    try:
        # The cache's layout is snapshots/COMMIT/FILE.
        directory = Path(hf_hub_download(repository, CONFIG_FILE, revision=revision)).parent
        for file_name in FRONT_END_FILES:
            with suppress(EntryNotFoundError):
                hf_hub_download(repository, file_name, revision=directory.name)
                break
    except Exception as error:
        raise ValueError(
            f"the configuration of huggingface.co/{repository} cannot be downloaded ({type(error).__name__}). "
            "Check the name and the network, or give a local directory"
        ) from None
    return ModelFiles(location=repository, commit=directory.name, config_directory=directory, digest=directory.name)


def _hash_model_directory(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(directory.iterdir()):
        if path.suffix in MODEL_FILE_SUFFIXES and not path.name.startswith("."):
            digest.update(path.name.encode() + _hash_file(path, path.stat().st_ctime_ns))
    return digest.hexdigest()


@cache
def _hash_file(path: Path, change_time_ns: int) -> bytes:
    """Hash `path`. Every job resolves its method, so the result is cached for each `change_time_ns`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
