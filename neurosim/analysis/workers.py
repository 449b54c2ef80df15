"""Do independent jobs on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from ..cores import default_threads
from ..errors import NeurosimError
from ..values import whole

Key = TypeVar("Key")


def _tagged(key: Any, job: Callable[[], Any], alone: bool) -> tuple[Any, Any]:
    if alone:
        os.environ["NEUROSIM_THREADS"] = "1"
    return key, job()


def finish(
    jobs: Mapping[Key, Callable[[], Any]],
    workers: int | None = None,
    scheduler: str | None = None,
    processes: bool = False,
) -> Iterator[tuple[Key, Any]]:
    """Yield each job's key and result as it finishes. Few are under way at a time, so memory stays flat.

    Locally they run in threads, since compiled loops release the interpreter, or else in `processes`.
    """
    workers = default_threads() if workers is None else whole(workers, "workers", 1)
    if scheduler:
        yield from _on_dask(jobs, scheduler)
        return
    waiting = iter(jobs.items())
    # The first job compiles what all of them need, and shows any mistake in the set-up.
    for key, job in islice(waiting, 1 if workers > 1 and len(jobs) > 2 else None):
        yield key, job()
    if workers > 1 and len(jobs) > 2:
        from joblib import Parallel, delayed

        pool = Parallel(
            workers, backend="loky" if processes else "threading", return_as="generator_unordered", batch_size=1
        )
        yield from pool(delayed(_tagged)(key, job, processes) for key, job in waiting)


def _on_dask(jobs: Mapping[Key, Callable[[], Any]], scheduler: str) -> Iterator[tuple[Key, Any]]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise NeurosimError('A scheduler needs the extra "dask". Install it, or leave the scheduler out.') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NeurosimError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        waiting, running = iter(jobs.items()), as_completed(loop=client.loop)
        while True:
            # Workers may join at any time, as they do under Slurm.
            room = 2 * max(sum(client.nthreads().values()), 1) - running.count()
            running.update([client.submit(_tagged, *each, True, pure=False) for each in islice(waiting, max(room, 0))])
            if running.is_empty():
                return
            try:
                yield next(running).result()
            except KilledWorker:
                raise NeurosimError("One job ended every worker that tried it. Do they have enough memory?") from None
