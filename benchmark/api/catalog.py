"""The Python API of `bench list`."""

from collections import Counter
from dataclasses import dataclass

from benchmark.api.arguments import open_store
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY
from benchmark.files import StrPath
from benchmark.methods.fusion import AnySpec
from benchmark.methods.registry import list_installed_methods, resolve_method


@dataclass(frozen=True)
class Catalog:
    """The installed methods and the stored runs.

    Attributes:
        methods: The specification of each installed method, by name.
        run_counts: The count of finished runs, by `(data set, profile, method, split)`.
    """

    methods: dict[str, AnySpec]
    run_counts: Counter[tuple[str, str, str, str]]


def load_catalog(results: StrPath = DEFAULT_RESULTS_DIRECTORY) -> Catalog:
    """List the installed methods, and count the stored runs.

    Args:
        results: The results directory.

    Returns:
        The methods and the run counts.

    Raises:
        InputError: `results` is a file, or contains an unreadable run.
    """
    run_counts = Counter(
        (run.experiment.data.name, run.profile, run.experiment.method.label, run.experiment.split.name)
        for run in open_store(results).load_runs()
    )
    methods = {name: resolve_method(name).spec for name in list_installed_methods()}
    return Catalog(methods=methods, run_counts=run_counts)
