"""Measures muscle rigs beside the ICT rig and a PCA model, and prints the table in docs/muscles.md.

It needs NumPy, SciPy, GNU time, the test data and 6 GB of free disk.
"""

import argparse
import json
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

import muscle_actor as actors
import muscle_baseline
import rigs
import takes
from faults import Faults
from harness import REPOSITORY, Cost, parse, row, timed
from measures import GAP_LANDMARKS
from rigs import Floats
from transfer import sphere

FACE = 9409
MARKERS = 340
NOISE_CM = 0.02
RANDOM_POSES = 40
MOVING_STRAIN = 0.01
SHUT_POSES = [
    {"eyeBlink_L": 1.0, "eyeBlink_R": 1.0},
    {"eyeBlink_L": 1.0, "eyeBlink_R": 1.0, "browInnerUp_L": 0.5, "jawOpen": 0.3},
    {"mouthPress_L": 0.4, "mouthPress_R": 0.4, "mouthRollLower": 0.45, "mouthRollUpper": 0.35},
    {"jawOpen": 0.4, "mouthClose": 0.4},
]

Curves = dict[str, Floats]


def read_pc2(path: Path) -> Floats:
    vertices = int(np.fromfile(path, "<i4", 1, offset=16)[0])
    return np.memmap(path, "<f4", "r", offset=32).reshape(-1, vertices, 3)


def read_csv(path: Path) -> Curves:
    names = path.read_text().partition("\n")[0].split(",")
    table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    return dict(zip(names[1:], table.T[1:], strict=True))


def strains_of(curves: Curves) -> list[str]:
    return [name for name in curves if not name.startswith(("mandible", "gaze"))]


def control_limits(glb: Path) -> dict[str, tuple[float, float]]:
    data = glb.read_bytes()
    document = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    nodes = document["extensions"]["MIMIQUE_rig"]["description"]["nodes"]
    return {node["name"]: (node["min"], node["max"]) for node in nodes if "control" in node}


def as_curves(poses: list[dict[str, float]]) -> Curves:
    names = sorted({name for pose in poses for name in pose})
    return {name: np.array([pose.get(name, 0.0) for pose in poses]) for name in names}


class Benchmark:
    """Each public method prints its rows and says whether their targets were met."""

    def __init__(self, program: Path, data: Path, work: Path, seed: int) -> None:
        with tarfile.open(data / "ict-facekit.tar.xz") as archive:
            archive.extractall(work, filter="data")
        indices = json.loads((work / "ict-facekit/vertex_indices.json").read_text())
        self.landmarks = np.array(indices["idx_to_landmark_verts"])
        self.program, self.work, self.rng = program, work, np.random.default_rng(seed)
        self.ict = rigs.read_ict(work / "ict-facekit/rig")
        self.actor = actors.nonlinear(self.ict, self.rng)
        self.training, self.unseen = (
            takes.with_head_motion(takes.read_live_link(data / "live-link" / name, self.ict))
            for name in ("alex_rom_3.csv", "S07-001.csv")
        )
        self.run("convert", "ict-facekit/rig", "-o", "ict.glb")
        self.build_cost = self.run("muscle", "build", "ict.glb", "-o", "model.glb")

    def run(self, *arguments: object) -> Cost:
        return timed(["env", "--chdir", self.work, self.program, *arguments], 1)

    def write_csv(self, curves: Curves) -> str:
        table = np.column_stack(list(curves.values()))
        table = np.column_stack([np.arange(len(table)) / takes.FPS, table])
        header = ",".join(["time", *curves])
        np.savetxt(self.work / "clip.csv", table, "%.7f", ",", header=header, comments="")
        return "clip.csv"

    def bake(self, rig: str, clip: str) -> Floats:
        (self.work / "baked.pc2").unlink(missing_ok=True)
        self.run("bake", rig, clip, "--fps", takes.FPS, "-o", "baked.pc2")
        return read_pc2(self.work / "baked.pc2")

    def error(self, frames: Floats) -> tuple[float, float]:
        """The RMS distance from the unseen take, over all vertices and over the face."""
        squares, first = np.zeros(len(self.ict.neutral)), 0
        for block in self.unseen.blocks(self.actor):
            squares += ((block - frames[first : first + len(block)]) ** 2).sum(axis=(0, 2))
            first += len(block)
        return 10 * np.sqrt(squares.mean() / first), 10 * np.sqrt(squares[:FACE].mean() / first)

    def solving(self) -> bool:
        takes.write_pc2(self.work / "training.pc2", self.actor, self.training, None)
        takes.write_pc2(self.work / "unseen.pc2", self.actor, self.unseen, None)
        cost = self.run("muscle", "build", "ict.glb", "training.pc2", "-o", "actor.glb")
        shown = f"{cost.seconds:.0f} s, {cost.megabytes / 1000:.1f} GB"
        row(f"Build from a take of {len(self.training.controls):,} frames", shown, "", "", True)
        places = actors.spread(self.ict.neutral[:FACE], MARKERS)
        seen = read_pc2(self.work / "unseen.pc2")[:, places]
        seen = seen + self.rng.normal(0, NOISE_CM, seen.shape)
        np.save(self.work / "markers.npy", seen.astype("<f4"))
        (self.work / "map.json").write_text(json.dumps(dict(enumerate(places))))
        flags = ["markers.npy", "--markers", "map.json", "--fps", takes.FPS, "-o"]
        self.run("fit", "ict.glb", *flags, "shapes.csv")
        rate = len(seen) / self.run("fit", "actor.glb", *flags, "solved.csv").seconds
        ours = self.error(self.bake("actor.glb", "solved.csv"))
        theirs = self.error(self.bake("ict.glb", "shapes.csv"))
        pca = self.error(
            muscle_baseline.solve(self.actor, self.training, self.unseen, places, seen, NOISE_CM)
        )
        shown = f"{ours[0]:.3f} mm, {ours[0] / theirs[0]:.2f}× the ICT rig's"
        peers = f"ICT rig {theirs[0]:.3f} mm; PCA {pca[0]:.3f} mm"
        is_near = ours[0] <= min(0.25, theirs[0] / 2)
        met = row("Vertex error from markers", shown, peers, "0.25 mm, 0.5×", is_near)
        shown = f"{ours[1]:.3f} mm, {ours[1] / theirs[1]:.2f}× the ICT rig's"
        peers = f"ICT rig {theirs[1]:.3f} mm; PCA {pca[1]:.3f} mm"
        row("The same, over the face's outer skin alone", shown, peers, "", True)
        met &= row("Solving from markers", f"{rate:.0f} frames a second", "", "200", rate >= 200)
        self.run("muscle", "measure", "actor.glb", "unseen.pc2", "--fps", takes.FPS, "-o", "f.csv")
        flesh = read_csv(self.work / "f.csv")
        return self.strains(flesh) & self.autoencoder(flesh) & met

    def strains(self, flesh: Curves) -> bool:
        solved = read_csv(self.work / "solved.csv")
        moving = [name for name in strains_of(flesh) if flesh[name].std() > MOVING_STRAIN]
        r = np.array([np.corrcoef(flesh[name], solved[name])[0, 1] for name in moving])
        shown = f"median r {np.median(r):.3f}, least {r.min():.3f}, of {len(r)} curves"
        return row("Solved strains against the flesh's", shown, "", "0.9", r.min() >= 0.9)

    def on_and_off(self, curves: Curves) -> list[Floats]:
        """The frames of the actor's model with its autoencoder, then without."""
        count = len(next(iter(curves.values())))
        clips = ({**curves, "offModel": np.full(count, amount)} for amount in (0.0, 1.0))
        return [np.array(self.bake("actor.glb", self.write_csv(clip))) for clip in clips]

    def autoencoder(self, flesh: Curves) -> bool:
        on, off = self.on_and_off({name: curve[::4] for name, curve in flesh.items()})
        change = 10 * np.sqrt(((on - off)[:, :FACE] ** 2).sum(axis=2).mean())
        shown = f"{change:.3f} mm over the face"
        met = row("Unseen poses through the autoencoder", shown, "", "0.25 mm", change <= 0.25)
        faults = Faults(self.ict.neutral, [face for face in self.ict.faces if max(face) < FACE])
        real = np.mean([faults.count(pose) for pose in on[:: len(on) // RANDOM_POSES]])
        limits = control_limits(self.work / "actor.glb")
        random = {name: self.rng.uniform(*limits[name], RANDOM_POSES) for name in strains_of(flesh)}
        kept, loose = (fmean(map(faults.count, poses)) for poses in self.on_and_off(random))
        shown = f"{kept:.0f} a pose, {loose / max(kept, 0.1):.0f}× fewer"
        peers = f"{loose:,.0f} without it; {real:.0f} in unseen poses"
        return (
            row("Faulty faces under random strains", shown, peers, "10×", loose >= 10 * kept) & met
        )

    def lids(self) -> bool:
        blinks = as_curves([{"eyeBlink_L": w, "eyeBlink_R": w} for w in (0.0, 0.5, 1.0)])
        dips = []
        for rig in ("model.glb", "ict.glb"):
            frames, dip = self.bake(rig, self.write_csv(blinks))[:, :FACE], 0.0
            for side, ball in rigs.EYEBALLS.items():
                drop = self.ict.offsets[self.ict.controls.index(f"eyeBlink_{side}"), :FACE, 1]
                center = sphere(self.ict.neutral[ball])[0]
                radii = np.linalg.norm(frames[:, drop < -0.3] - center, axis=2)
                dip = max(dip, 10 * (np.minimum(radii[0], radii[2]) - radii[1]).max())
            dips.append(dip)
        shown = f"{dips[0]:.2f} mm", f"ICT rig {dips[1]:.2f} mm"
        return row("Upper lid's dip in half a blink", *shown, "0.15 mm", dips[0] <= 0.15)

    def costs(self) -> bool:
        cost = self.build_cost
        shown = f"{cost.seconds:.0f} s, {cost.megabytes / 1000:.1f} GB"
        is_cheap = cost.seconds <= 300 and cost.megabytes <= 4000
        met = row("Default build of the ICT rig", shown, "", "5 minutes, 4 GB", is_cheap)
        command = [self.program.parent / "examples/editing", self.work / "model.glb"]
        times = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        met &= row("A pose", f"{times['pose_ms']:.2f} ms", "", "2 ms", times["pose_ms"] <= 2)
        shown = f"{times['drag_ms']:.1f} ms"
        return row("A step of a drag", shown, "", "16 ms", times["drag_ms"] <= 16) and met

    def landmark_gap(self, rig: str, clip: str) -> float:
        """How much wider than the ICT rig's the lids are in blinks, and the lips in closures."""
        upper, lower = self.landmarks[np.array(GAP_LANDMARKS).T]
        controls = np.array([[pose.get(c, 0.0) for c in self.ict.controls] for pose in SHUT_POSES])
        ours, theirs = (
            np.maximum(frames[:, upper, 1] - frames[:, lower, 1], 0)
            for frames in (self.bake(rig, clip), self.ict.pose(controls))
        )
        return 10 * float(max((ours - theirs)[:2, :4].max(), (ours - theirs)[2:, 4:].max(), 0))

    def checked_gap(self, rig: str, clip: str) -> float:
        """The widest gap that `mimique check` finds where each pose should shut."""
        curves, widest = read_csv(self.work / clip), 0.0
        for frame in range(len(SHUT_POSES)):
            pose = self.write_csv(
                {name: curve[frame : frame + 1] for name, curve in curves.items()}
            )
            command: list[str | Path] = [self.program, "check", rig, pose, "--json"]
            done = subprocess.run(command, cwd=self.work, capture_output=True, check=False)
            gaps = json.loads(done.stdout)["gaps"]
            widest = max(
                widest, *(g["gap_mm"] for g in gaps if (g["part"] == "lips") == (frame > 1))
            )
        return widest

    def retargeting(self) -> bool:
        identity = rigs.read_points(min((self.work / "ict-facekit/identities").iterdir()))
        child = actors.younger(self.ict.neutral, self.landmarks)
        for name, points in (("identity", identity), ("child", child)):
            bare = replace(self.ict, neutral=points, controls=[], offsets=self.ict.offsets[:0])
            rigs.write_folder(bare, self.work / name)
            self.run("muscle", "build", name, "--actor", "model.glb", "-o", f"{name}.glb")
        self.run("muscle", "build", "builtin:macaque", "--actor", "model.glb", "-o", "macaque.glb")
        met = True
        for label, source, target, gap in [
            ("Another identity, by strains", "model.glb", "identity.glb", self.landmark_gap),
            ("A younger face, by strains", "model.glb", "child.glb", self.landmark_gap),
            ("The macaque, by strains", "model.glb", "macaque.glb", self.checked_gap),
            ("Shapes to strains", "ict.glb", "model.glb", self.landmark_gap),
            ("Strains to shapes", "model.glb", "ict.glb", self.landmark_gap),
            ("The macaque, by its surface", "ict.glb", "builtin:macaque", self.checked_gap),
        ]:
            clip, rate = self.write_csv(as_curves(SHUT_POSES)), takes.FPS
            self.run(
                "retarget", clip, "--from", source, "--to", target, "--fps", rate, "-o", "r.csv"
            )
            width = gap(target, "r.csv")
            met &= row(f"Closures: {label.lower()}", f"{width:.2f} mm", "", "0.5 mm", width <= 0.5)
        return met


PARTS = ["solving", "lids", "retargeting", "costs"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="chooses the actor and the noise")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="a folder to leave the rigs and takes in")
    arguments = parse(parser)
    if arguments.program == REPOSITORY / "target/release/mimique":
        command = ["cargo", "build", "--release", "--example", "editing"]
        subprocess.run(command, cwd=REPOSITORY, check=True)
    with tempfile.TemporaryDirectory(dir=arguments.program.parent) as work:
        folder = (arguments.keep or Path(work)).resolve()
        benchmark = Benchmark(arguments.program.resolve(), arguments.data, folder, arguments.seed)
        print("| Measure | Mimique | Beside | Target |\n|---|---|---|---|")
        met = [getattr(benchmark, part)() for part in arguments.only]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
