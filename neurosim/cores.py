"""How many cores to use."""

import os

from .values import whole


def default_threads() -> int:
    """NEUROSIM_THREADS, or else the number of cores that this process may use."""
    if given := os.environ.get("NEUROSIM_THREADS"):
        return whole(int(given) if given.isdecimal() else given, "NEUROSIM_THREADS", 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
