"""The results directory. No other module depends on its layout:

    runs/EXPERIMENT/FOLD-SEED.json         a finished, self-contained run
    attempts/EXPERIMENT/FOLD-SEED.json     an unfinished run, with its error if it failed
    audits/DATA-SPLIT.json                 the leaks of a split
    asked/EXPERIMENT.json                  the time of the latest request for the experiment
    probabilities/, weights/, clips/       large or private files, which reports do not need
    scratch/                               locks, checkpoints, and Slurm scripts and logs

Paths consist of digests and numbers, never of user input, so directories from several machines merge by copying.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmark.errors import InputError
from benchmark.files import write_bytes_atomic
from benchmark.storage.consistency import find_inconsistency
from benchmark.storage.records import (
    FORMAT_VERSION,
    Attempt,
    AuditRecord,
    DataRecord,
    Experiment,
    RequestTime,
    Run,
    get_timestamp,
)


@dataclass(frozen=True)
class ResultsStore:
    """Reads and atomically writes the files under `directory`.

    The methods that load records raise `InputError` if a file is damaged or inconsistent, or has a newer format.
    """

    directory: Path

    @property
    def slurm_directory(self) -> Path:
        """The directory of Slurm scripts and logs."""
        return self.directory / "scratch" / "slurm"

    def get_run_path(self, attempt: Attempt) -> Path:
        """Return the path of the run record of `attempt`, which exists once it has finished."""
        return self.directory / "runs" / f"{attempt.relative_path}.json"

    def get_probabilities_path(self, attempt: Attempt) -> Path:
        """Return the path of the class probabilities of `attempt`, with shape `(test clip, class)`."""
        return self.directory / "probabilities" / f"{attempt.relative_path}.npy"

    def get_weights_path(self, attempt: Attempt) -> Path:
        """Return the path of the trained weights of `attempt`."""
        return self.directory / "weights" / f"{attempt.relative_path}.safetensors"

    def get_checkpoint_path(self, attempt: Attempt) -> Path:
        """Return the path of the checkpoint of `attempt`.

        Each checkpoint has its own directory, so that deleting it also removes a killed process's temporary files.
        """
        return self.directory / "scratch" / attempt.relative_path / "checkpoint.pt"

    def get_lock_path(self, attempt: Attempt) -> Path:
        """Return the path of the lock file that a process holds while it executes `attempt`."""
        return self.directory / "scratch" / f"{attempt.relative_path}.lock"

    def save_slurm_job_ids(self, job_ids: Mapping[str, str]) -> None:
        """Merge `job_ids`, keyed by `Attempt.relative_path`, into the stored Slurm job IDs."""
        _write_json(self._get_slurm_job_ids_path(), self.load_slurm_job_ids() | dict(job_ids))

    def load_slurm_job_ids(self) -> dict[str, str]:
        """Return the latest Slurm job ID of each run, keyed by `Attempt.relative_path`."""
        path = self._get_slurm_job_ids_path()
        if not path.exists():
            return {}
        try:
            return msgspec.json.decode(path.read_bytes(), type=dict[str, str])
        except msgspec.DecodeError as error:
            raise _build_damage_error(path, str(error)) from None

    def save_request_times(self, experiments: Iterable[Experiment]) -> None:
        """Store the current time, the same for each of `experiments`.

        Digests have no order, and a user may revert an edit to code or to folds, so the current revision and the
        current split are those that were requested last.
        """
        timestamp = get_timestamp()
        for key in {experiment.key for experiment in experiments}:
            _write_json(self.directory / "asked" / f"{key}.json", RequestTime(experiment=key, time=timestamp))

    def load_request_times(self) -> dict[str, str]:
        """Return the timestamps that `save_request_times` stored, by experiment key."""
        return {record.experiment: record.time for record in self._read_records("asked", RequestTime)}

    def save_attempt(self, attempt: Attempt) -> None:
        """Store `attempt` as unfinished."""
        _write_json(self._get_attempt_path(attempt), attempt)

    def load_unfinished_attempts(self) -> list[Attempt]:
        """Return the stored attempts that have no finished run."""
        attempts = self._read_records("attempts/*", Attempt)
        return [attempt for attempt in attempts if not self.get_run_path(attempt).exists()]

    def save_run(self, run: Run) -> None:
        """Store `run`, and delete its attempt record."""
        _write_json(self.get_run_path(run), run)
        self._get_attempt_path(run).unlink(missing_ok=True)

    def delete_run(self, run: Run) -> None:
        """Delete the record of `run`, if it is stored."""
        self.get_run_path(run).unlink(missing_ok=True)

    def load_run(self, attempt: Attempt) -> Run:
        """Return the stored run of `attempt`, which must have finished."""
        return self._read_run(self.get_run_path(attempt))

    def load_runs(self, experiment_key: str = "*") -> list[Run]:
        """Return the runs of the experiment with `experiment_key`, or by default all runs, sorted by path."""
        return [self._read_run(path) for path in self._list_records(f"runs/{experiment_key}")]

    def save_clips(self, data: DataRecord, csv_text: str) -> None:
        """Store `csv_text`, which maps `Run.rows` to clip names, replacing any earlier table of `data`."""
        write_bytes_atomic(self._get_clips_path(data), csv_text.encode())

    def load_clips(self, data: DataRecord) -> str | None:
        """Return the CSV text that `save_clips` stored for `data`, or `None` if there is none."""
        path = self._get_clips_path(data)
        return path.read_bytes().decode() if path.exists() else None

    def save_audit(self, audit: AuditRecord) -> None:
        """Store `audit`, replacing any earlier audit of the same data set and split."""
        _write_json(self._get_audit_path(audit.data, audit.split), audit)

    def load_audit(self, data_key: str, split_digest: str) -> AuditRecord | None:
        """Return the audit for `data_key` and `split_digest`, or `None` if none is stored."""
        path = self._get_audit_path(data_key, split_digest)
        if not path.exists():
            return None
        return _read_record(path, AuditRecord)

    def _get_clips_path(self, data: DataRecord) -> Path:
        return self.directory / "clips" / f"{data.key}.csv"

    def _get_audit_path(self, data_key: str, split_digest: str) -> Path:
        return self.directory / "audits" / f"{data_key}-{split_digest}.json"

    def _get_attempt_path(self, attempt: Attempt) -> Path:
        return self.directory / "attempts" / f"{attempt.relative_path}.json"

    def _get_slurm_job_ids_path(self) -> Path:
        return self.slurm_directory / "submitted.json"

    def _list_records(self, directory_pattern: str) -> list[Path]:
        # Hidden files are the temporary files of atomic writes.
        return sorted(self.directory.glob(f"{directory_pattern}/[!.]*.json"))

    def _read_records[Record](self, directory_pattern: str, record_type: type[Record]) -> list[Record]:
        return [_read_record(path, record_type) for path in self._list_records(directory_pattern)]

    def _read_run(self, path: Path) -> Run:
        run = _read_record(path, Run)
        if path != self.get_run_path(run):
            raise _build_damage_error(path, f"its content is that of runs/{run.relative_path.as_posix()}.json")
        return run


class _FormatHeader(msgspec.Struct):
    """The only field that every version of a record must have."""

    format: int


def _read_record[Record](path: Path, record_type: type[Record]) -> Record:
    content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_FormatHeader).format
        if version > FORMAT_VERSION:
            raise InputError(f"{path} is in format {version}, from a newer escbench. Upgrade to read it.")
        record = msgspec.json.decode(content, type=record_type)
    except msgspec.DecodeError as error:
        raise _build_damage_error(path, str(error)) from None
    if isinstance(record, Attempt) and (inconsistency := find_inconsistency(record)):
        raise _build_damage_error(path, inconsistency)
    if isinstance(record, AuditRecord) and record.tested <= 0:
        raise _build_damage_error(path, "it has no test clips")
    return record


def _build_damage_error(path: Path, cause: str) -> InputError:
    return InputError(f"{path} is damaged: {cause}. Restore it, or delete it and run again.")


def _write_json(path: Path, value: object) -> None:
    write_bytes_atomic(path, msgspec.json.encode(value))
