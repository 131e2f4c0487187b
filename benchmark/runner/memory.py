"""The memory that is available for more processes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUP_LIST_PATH = Path("/proc/self/cgroup")
CGROUP_DIRECTORY = Path("/sys/fs/cgroup")
ANONYMOUS_BYTES_PATTERN = re.compile(r"^(?:anon|total_rss) (\d+)$", re.MULTILINE)
"""The usage in `memory.stat` without the page cache, which the kernel can reclaim."""


def measure_available_bytes() -> int:
    """Return the machine's available memory, or what a container or a cluster job has left if that is less."""
    return min([psutil.virtual_memory().available, *_measure_cgroup_available_bytes()])


def _measure_cgroup_available_bytes() -> Iterator[int]:
    """Yield the limit minus the usage of each control group that limits this process."""
    for limit_path in _list_cgroup_limit_paths():
        limit = _read_optional_text(limit_path).strip()
        if limit.isdecimal():
            usages = ANONYMOUS_BYTES_PATTERN.findall(_read_optional_text(limit_path.with_name("memory.stat")))
            yield int(limit) - sum(map(int, usages))


def _list_cgroup_limit_paths() -> list[Path]:
    """List where this process's Linux control groups and their ancestors may state a limit, in version 1 or 2."""
    paths = []
    for line in _read_optional_text(CGROUP_LIST_PATH).splitlines():
        _, controller, group_name = line.split(":", 2)
        group = Path(group_name.lstrip("/"))
        file_name = "memory.limit_in_bytes" if controller else "memory.max"
        paths += [CGROUP_DIRECTORY / controller / ancestor / file_name for ancestor in (group, *group.parents)]
    return paths


def _read_optional_text(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""
