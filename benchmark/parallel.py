"""Thread-parallel mapping, for work that releases the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmark.progress import ProgressCallback


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use, which on a cluster is lower than the machine's."""
    return os.process_cpu_count() or 1


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], on_progress: ProgressCallback
) -> list[Result]:
    """Apply `function` to each of `items`, with one thread per CPU, and return the results in order.

    The first item is processed alone, so that whatever `function` loads on first use is loaded once.
    """
    results = [function(item) for item in items[:1]]
    pool = ThreadPoolExecutor(get_cpu_count())
    try:
        for result in pool.map(function, items[1:]):
            results.append(result)
            on_progress(len(results) / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
