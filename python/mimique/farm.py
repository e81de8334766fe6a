"""Runs batches of `speak`, `fit` and `stimuli` on a Dask cluster, a shard to a task.

The workers need this package, and must see the files at the paths that the caller does. Each
keyword is a flag of the command: `seed=3` is `--seed 3`, `no_voice=True` is `--no-voice`, and a
list repeats its flag. The folder ends up byte for byte as one process would leave it, even if
workers die on the way.
"""

import json
import os
import subprocess
import sys
import uuid
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

from ._call import Path, options
from ._errors import Error, InputError, UsageError, bad_usage, warn

__all__ = ["BatchError", "fit", "speak", "stimuli"]

_WRONG_USAGE = 2


class BatchError(InputError):
    """Some items of a batch failed. All the others were done."""

    results: list[dict[str, Any]]
    """The result of every item. Those that failed have an `error`."""


def _flags(flags: Mapping[str, object]) -> list[str]:
    arguments = []
    for name, given in flags.items():
        flag = "--" + name.replace("_", "-")
        if isinstance(given, Mapping):
            given = [f"{key}={value}" for key, value in given.items()]
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                text = os.fspath(value) if isinstance(value, os.PathLike) else value
                arguments.append(flag if value is True else f"{flag}={text}")
    return arguments


def _shard(arguments: list[str], folder: str, _run: str) -> tuple[int, str, str]:
    """Runs on a worker. `_run` differs each time, so that no earlier result is taken for it."""
    command = [sys.executable, "-m", f"{__package__}._shard", *arguments]
    # The worker may have found this package by a path that its children wouldn't search.
    path = [os.path.dirname(os.path.dirname(__file__)), os.environ.get("PYTHONPATH", "")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, path))}
    lifeline, held = os.pipe()
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdin=lifeline, capture_output=True, check=False
        )
    finally:
        os.close(lifeline)
        os.close(held)
    if done.returncode < 0:
        raise Error(f"a shard was killed by signal {-done.returncode}; run the batch again")
    return done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace")


def _summary(status: int, printed: str, said: str) -> dict[str, Any]:
    if not printed.strip():
        kind = UsageError if status == _WRONG_USAGE else InputError
        raise kind(said.partition("error: ")[2].strip().split("\n")[0] or said)
    summary: dict[str, Any] = json.loads(printed)
    return summary


def _run(
    client: Any,
    job: str,
    inputs: Iterable[Path],
    output: Path,
    shards: int | None,
    flags: Mapping[str, object],
) -> list[dict[str, Any]]:
    if shards is None:
        shards = sum(client.nthreads().values())
    if shards < 1:
        problem = "there are no shards, as when the cluster has no workers yet"
        raise bad_usage(problem, "say how many with shards=")
    shared = options()
    # Dask gives each of a worker's threads a task, so one thread each fills the machine.
    usual = {
        "threads": 1,
        "offline": shared.get("offline"),
        "allow_folder": shared.get("allow_folders"),
    }
    target = os.fspath(output)
    is_set = job == "speak" and target.lower().endswith(".glb")
    usual["output"] = target if is_set else os.path.join(target, "")
    paths = [os.fspath(path) for path in inputs]
    arguments = [*_flags({**usual, **flags}), "--json", "--quiet", "--", *paths]
    run = os.getcwd(), uuid.uuid4().hex
    futures = [
        client.submit(_shard, [job, f"--shard={number}/{shards}", *arguments], *run, retries=2)
        for number in range(1, shards + 1)
    ]
    summaries = [_summary(*ended) for ended in client.gather(futures)]
    for message in dict.fromkeys(text for own in summaries for text in own["warnings"]):
        warn("", None, message)
    rounds = zip_longest(*(summary["results"] for summary in summaries))
    results = [result for each in rounds for result in each if result is not None]
    failures = [result["error"] for result in results if not result["ok"]]
    if failures:
        error = BatchError(f"{len(failures)} of {len(results)} failed, first {failures[0]}")
        error.results = results
        raise error
    return results


def _listed(paths: Path | Iterable[Path]) -> list[Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def speak(
    client: Any,
    inputs: Path | Iterable[Path],
    output: Path,
    *,
    shards: int | None = None,
    **flags: object,
) -> list[dict[str, Any]]:
    """Performs scripts, folders or recordings into the folder `output`, or into a `.glb` set.

    client: A `distributed.Client`.
    shards: The number of tasks. By default it is one for each thread of the cluster.

    It gives each line's result as `--json` has it, in order, or raises `BatchError` with them.
    """
    return _run(client, "speak", _listed(inputs), output, shards, flags)


def fit(
    client: Any,
    rig: Path,
    takes: Path | Iterable[Path],
    output: Path,
    *,
    shards: int | None = None,
    **flags: object,
) -> list[dict[str, Any]]:
    """Fits `rig` to each of `takes`, into the folder `output`. All else is as for `speak`."""
    return _run(client, "fit", [rig, *_listed(takes)], output, shards, flags)


def stimuli(
    client: Any, design: Path, output: Path, *, shards: int | None = None, **flags: object
) -> list[dict[str, Any]]:
    """Draws a design's conditions into the folder `output`, and gives each shard's result."""
    return _run(client, "stimuli", [design], output, shards, flags)
