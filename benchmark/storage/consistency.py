"""Checks that the fields of a stored attempt or run agree with each other."""

from benchmark.storage.records import Attempt, Run


def find_inconsistency(attempt: Attempt) -> str | None:
    """Describe the first field of `attempt`, which may be a `Run`, that contradicts another. Return None if none."""
    experiment = attempt.experiment
    if attempt.fold not in experiment.split.folds:
        return f"its fold '{attempt.fold}' is not among the folds of its split"
    if not experiment.method.revision.partition("+")[0].isdecimal():
        return f"its revision '{experiment.method.revision}' does not begin with a number"
    if isinstance(attempt, Run):
        return _find_clip_inconsistency(attempt)
    return None


def _find_clip_inconsistency(run: Run) -> str | None:
    if not run.rows:
        return "it has no test clips"
    if len(set(run.rows)) < len(run.rows):
        return "its rows repeat a clip"
    data = run.experiment.data
    for name, indices, limit in (
        ("rows", run.rows, data.clips),
        ("labels", run.labels, len(data.classes)),
        ("predictions", run.predictions, len(data.classes)),
        ("recordings", run.recordings, max(data.clips, data.recordings or 0)),
    ):
        if len(indices) != len(run.rows):
            return f"it has {len(indices):,} {name} for {len(run.rows):,} rows"
        if min(indices) < 0 or max(indices) >= limit:
            return f"its {name} run from {min(indices)} to {max(indices)}, but must be from 0 to {limit - 1}"
    return None
