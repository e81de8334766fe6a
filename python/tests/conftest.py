# mypy: ignore-errors
"""`cargo test` runs these tests on the library that it built. `pytest` runs them on a wheel."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mimique

REPOSITORY = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("MIMIQUE_DATA", REPOSITORY.parent / "shared/data"))
EXAMPLES = REPOSITORY / "python/examples"
COMMAND = [sys.executable, "-m", "mimique"]


def command(*arguments):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr


def dome(side=12):
    """A small rig in metres: a dome of quads with three bumps for shapes."""
    x, y = (own.ravel() for own in np.meshgrid(*[np.linspace(-0.1, 0.1, side)] * 2))
    points = np.c_[x, y, 0.08 - 3 * (x * x + y * y)]
    first = (np.arange(side - 1) + side * np.arange(side - 1)[:, None]).ravel()
    faces = np.c_[first, first + 1, first + side + 1, first + side]
    bumps = {"left": (0.05, 0), "right": (-0.05, 0), "low": (0, -0.05)}
    shapes = {
        name: np.exp(-((x - a) ** 2 + (y - b) ** 2) / 1e-3)[:, None] * [0, 0.005, 0.02]
        for name, (a, b) in bumps.items()
    }
    return points, faces, shapes


def wandering(rig, frames, seed=0):
    phases = np.random.default_rng(seed).uniform(0, 6, len(rig.controls))
    return 0.5 + 0.4 * np.sin(np.arange(frames)[:, None] / 7 + phases)


@pytest.fixture
def rig():
    return mimique.Rig(*dome())


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mimique.configure(offline=True, threads=0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except (mimique.Error, AssertionError) as error:
        if "there is no graphics adapter" in str(error):
            pytest.skip("no graphics adapter")
        raise


pytest_runtest_setup = pytest_runtest_call
