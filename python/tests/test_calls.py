# mypy: ignore-errors
"""How a long call behaves: progress, other threads, Ctrl-C and forks."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, dome, wandering

import mimique

pytestmark = pytest.mark.filterwarnings("ignore::mimique.MimiqueWarning")
posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals or fork")


@pytest.fixture(autouse=True)
def ctrl_c_is_not_ignored():
    """A shell has its background jobs ignore it, and their children would too."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def endless(rig):
    """A take of millions of frames, which takes no memory."""
    return mimique.bake(rig, mimique.Clip({"left": [0, 1]}, times=[0, 80_000]))


def test_progress_comes_on_the_callers_thread_and_reaches_its_end(rig):
    calls = []
    frames = rig.pose(wandering(rig, 50))
    mimique.fit(rig, frames, progress=lambda *call: calls.append((threading.get_ident(), *call)))
    assert {call[0] for call in calls} == {threading.get_ident()}
    assert calls[-1][2:] == (50, 50)


def test_an_exception_in_the_callback_cancels_the_job(rig):
    with pytest.raises(ZeroDivisionError):
        mimique.fit(rig, endless(rig), progress=lambda *_: 1 / 0)


@posix
def test_another_thread_runs_meanwhile_and_its_ctrl_c_stops_the_job(rig):
    seen, started = [], threading.Event()

    def interrupt():
        started.wait()
        # This needs the GIL for a while, and the job has it only for moments.
        sum(range(1_000_000))
        os.kill(os.getpid(), signal.SIGINT)

    def follow(_, done, total):
        seen.append(done / total)
        started.set()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mimique.fit(rig, endless(rig), progress=follow)
    assert seen[-1] < 1


@posix
def test_ctrl_c_stops_the_command_cleanly(rig):
    rig.save("rig.glb")
    mimique.Clip({"left": [0, 1]}, times=[0, 10_000]).save("clip.json")
    process = subprocess.Popen([*COMMAND, "bake", "rig.glb", "clip.json", "-o", "take.pc2"])
    while process.poll() is None and not any(Path().glob(".mimique-*")):
        os.sched_yield()
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert sorted(os.listdir()) == ["clip.json", "rig.glb"]


def test_a_script_that_only_names_files_does_not_import_numpy(rig):
    rig.save("rig.glb")
    np.save("take.npy", rig.pose(wandering(rig, 3)))
    script = "import mimique, sys; mimique.fit('rig.glb', 'take.npy').save('clip.csv')"
    subprocess.run(
        [sys.executable, "-c", script + "; assert 'numpy' not in sys.modules"], check=True
    )
    assert mimique.load_clip("clip.csv").values.shape == (3, 3)


def fitted(seed):
    rig = mimique.Rig(*dome())
    return mimique.fit(rig, rig.pose(wandering(rig, 9, seed))).values


@posix
def test_a_forked_process_can_work_after_its_parent_has():
    expected = fitted(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(fitted, [1]).get(60), expected)
