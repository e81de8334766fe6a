# mypy: ignore-errors
"""Shards leave their folder byte for byte as one process does, whichever of them is killed."""

import os
import runpy
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
from conftest import COMMAND, DATA, EXAMPLES, command, dome, wandering
from distributed import Client, LocalCluster

import mimique
from mimique import farm

pytestmark = [
    pytest.mark.filterwarnings("ignore::mimique.MimiqueWarning"),
    pytest.mark.skipif(os.name != "posix", reason="it kills by signal"),
]

DESIGN = """
rig = "rig.glb"
[examples]
talk = "clip.json"
[picture]
pixels = 48
supersampling = 1
[screen]
pixels = [96, 80]
width_cm = 48
distance_cm = 57
[timing]
fps = 4
[match]
luminance = true
[factors]
size_degrees = 15
expression = "talk"
head_yaw = [-20, -10, 0, 10, 20, 30]
"""


@dataclass
class Batch:
    job: str
    inputs: list
    output: str
    flags: dict
    second: str
    """The result of the second item, which is the first of the second shard."""
    last: str
    """That of the last item, which is the second shard's too."""

    def arguments(self, *more):
        flags = [f"--{name}={value}" for name, value in self.flags.items()]
        return [self.job, *self.inputs, *flags, "--threads=1", "-o", self.output, *more]

    def wait_until_midway(self, is_running):
        while not Path(self.second).exists():
            assert is_running()
            time.sleep(0.001)


TAKES = [f"takes/{number}.npy" for number in range(8)]
BATCHES = [
    Batch(
        "speak",
        ["script.csv"],
        "out/set.glb",
        {"analysis": "signal", "seed": 3},
        "out/set.clips/act1/line1.json",
        "out/set.clips/act2/line23.json",
    ),
    Batch("fit", ["rig.glb", *TAKES], "out/", {"format": "csv"}, "out/1.csv", "out/7.csv"),
    Batch(
        "stimuli",
        ["design.toml"],
        "out/",
        {},
        "out/condition_0002/frame_0000.png",
        "out/condition_0006/frames.csv",
    ),
]


def contents(folder="out"):
    return {str(own): own.is_file() and own.read_bytes() for own in Path(folder).rglob("*")}


@pytest.fixture(scope="module", params=BATCHES, ids=lambda batch: batch.job)
def prepared(request, tmp_path_factory):
    """A folder of inputs, and what one process makes of them."""
    folder, batch, rig = tmp_path_factory.mktemp("farm"), request.param, mimique.Rig(*dome())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        rig.save("rig.glb")
        mimique.Clip({"left": [0, 1]}, fps=1).save("clip.json")
        Path("design.toml").write_text(DESIGN)
        Path("takes").mkdir()
        for seed, name in enumerate(TAKES):
            np.save(name, rig.pose(wandering(rig, 500, seed)))
        shutil.copy(DATA / "speech/arctic/slt/arctic_a0001.wav", "line.wav")
        rows = [f"act{1 + number // 12}/line{number},line.wav" for number in range(24)]
        Path("script.csv").write_text("\n".join(["id,audio", *rows]))
        command(*batch.arguments())
        return batch, folder, contents()


@pytest.fixture
def batch(prepared, monkeypatch, in_a_folder_of_its_own):
    monkeypatch.chdir(prepared[1])
    shutil.rmtree("out")
    yield prepared[0]
    assert contents().keys() == prepared[2].keys()
    assert contents() == prepared[2]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        # The cluster gives up on a killed worker after 15 s, which is too soon on a busy machine.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_shards_run_at_once_and_one_is_killed_and_run_again(batch):
    first, second = (
        subprocess.Popen([*COMMAND, *batch.arguments(f"--shard={number}/2")]) for number in (1, 2)
    )
    batch.wait_until_midway(lambda: second.poll() is None)
    second.kill()
    assert second.wait() == -signal.SIGKILL and not Path(batch.last).exists()
    # A kill leaves one of these only if it comes in the midst of a write.
    Path("out/.mimique-AbC123").write_text("half a file")
    again = subprocess.Popen([*COMMAND, *batch.arguments("--shard=2/2")])
    assert (first.wait(), again.wait()) == (0, 0)
    finished = contents()
    # A scheduler may run a shard again that had in fact ended, and a shard may have no items.
    command(*batch.arguments("--shard=2/2"))
    command(*batch.arguments("--shard=99/99"))
    assert contents() == finished


def test_a_cluster_loses_a_worker_midway(batch, client):
    client.wait_for_workers(2, timeout=300)
    workers = client.run(os.getpid).values()
    inputs = batch.inputs if batch.job != "fit" else ["rig.glb", TAKES]
    with ThreadPoolExecutor() as threads:
        job = getattr(farm, batch.job)
        running = threads.submit(job, client, *inputs, batch.output, **batch.flags)
        shard = None
        while shard is None:
            assert not running.done(), running.result()
            shard = next((own for pid in workers for own in shards_of(pid, "--shard=2/2")), None)
        worker = shard.ppid()
        batch.wait_until_midway(lambda: not running.done())
        os.kill(worker, signal.SIGKILL)
        results = running.result()
    assert all(result["ok"] for result in results)
    assert worker not in client.run(os.getpid).values()
    if batch.job == "speak":
        assert [result["id"][9:] for result in results] == [str(number) for number in range(24)]
        # The shard died with its worker, so its second run had lines left to make.
        assert results[-1]["state"] == "made"


def shards_of(worker, flag):
    time.sleep(0.002)
    try:
        return [child for child in psutil.Process(worker).children() if flag in child.cmdline()]
    except psutil.NoSuchProcess:
        return []


def test_shards_make_one_report_in_any_order(rig):
    rig.save("rig.glb")
    takes = ["<a>&.npy", "absent.npy", "b.npy"]
    for seed in 0, 2:
        np.save(takes[seed], rig.pose(wandering(rig, 1, seed)))
    arguments = [*COMMAND, "fit", "rig.glb", *takes, "-o", "out/", "--report", "out/report.html"]
    assert subprocess.run(arguments, check=False).returncode == 1
    expected = contents()
    assert expected["out/report.html"].count(b"<section") == 2
    shutil.rmtree("out")
    for shard, status in ("3/3", 0), ("1/3", 0), ("2/3", 1):
        assert subprocess.run([*arguments, "--shard", shard], check=False).returncode == status
    assert contents() == expected


def test_failures_reach_the_caller(client, rig):
    rig.save("rig.glb")
    np.save("good.npy", rig.pose(wandering(rig, 3)))
    with pytest.raises(farm.BatchError, match="1 of 2 failed, first absent.npy") as raised:
        farm.fit(client, "rig.glb", ["absent.npy", "good.npy"], "out", regularize={"low": 0.1})
    assert [result["ok"] for result in raised.value.results] == [False, True]
    assert os.listdir("out") == ["good.json"]
    with pytest.raises(mimique.UsageError, match="--smoothness"):
        farm.fit(client, "rig.glb", "good.npy", "out", smoothness=1)


def test_the_example(client):
    runpy.run_path(EXAMPLES / "on_a_farm.py")["main"](client)
    assert len(list(Path("clips").glob("line_?.csv"))) == 4


@pytest.mark.parametrize(
    "arguments",
    [
        "fit rig.glb take.npy -o out/ --shard 0/2",
        "fit rig.glb take.npy -o out/ --shard 3/2",
        "fit rig.glb take.npy -o out.json --shard 1/2",
        "speak --text Hello --analysis signal --no-voice -o out/ --shard 1/2",
        "stimuli design.toml -o out --shard 1/2 --replace",
    ],
)
def test_what_cannot_be_sharded_is_wrong_usage(rig, arguments):
    rig.save("rig.glb")
    Path("design.toml").write_text(DESIGN)
    done = subprocess.run(
        [*COMMAND, *arguments.split()], capture_output=True, text=True, check=False
    )
    assert done.returncode == 2 and "shard" in done.stderr and not Path("out").exists()
