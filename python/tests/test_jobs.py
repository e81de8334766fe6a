# mypy: ignore-errors
"""Jobs give known answers, and by default just what the command gives."""

import wave
from pathlib import Path

import numpy as np
import pytest
from conftest import DATA, command, dome, wandering
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import mimique

pytestmark = pytest.mark.filterwarnings("ignore::mimique.MimiqueWarning")


def test_fit_recovers_planted_weights_from_any_layout_of_array(rig):
    values = wandering(rig, 20)
    frames = rig.pose(values) + np.float32([0.01, 0, 0])
    np.save("take.npy", frames)
    mapped = np.load("take.npy", mmap_mode="r")
    for take in frames, np.asfortranarray(frames), frames.astype(">f8"), mapped, "take.npy":
        clip = mimique.fit(rig, take, fps=24, exact=True)
        assert_allclose(clip.values, values, atol=1e-4)
        assert_allclose(clip.head, [[0.01, 0, 0, 0, 0, 0, 1]] * 20, atol=1e-5)


def test_fit_holds_what_is_excluded_and_ignores_what_is_masked(rig):
    values = wandering(rig, 6)
    frames = rig.pose(values)
    frames[:, :12] += 0.005
    held = mimique.Clip({"low": values[:, 2]}, fps=60)
    options = {"exact": True, "head": "fixed", "exclude": "low", "initial": held}
    clip = mimique.fit(rig, frames, mask=np.arange(12, 144), **options)
    assert_allclose(clip.values, values, atol=1e-4)
    assert clip.head is None


def test_fit_follows_markers_through_a_gap(rig):
    values, vertices = wandering(rig, 6), np.arange(0, 144, 5)
    frames = rig.pose(values)[:, vertices]
    frames[3, 4] = np.nan
    take = mimique.Take(frames, names=[f"m{vertex}" for vertex in vertices])
    clip = mimique.fit(rig, take, markers={f"m{v}": v for v in vertices}, exact=True)
    assert_allclose(clip.values, values, atol=1e-3)
    assert np.isnan(take[3][4]).all()


def test_retarget_carries_an_array():
    human = mimique.load_rig("builtin:human")
    clip = mimique.Clip({"jawOpen": [0, 0.6], "browInnerUp": [0, 0.8]}, fps=1)
    take = np.asarray(mimique.bake(human, clip))
    carried = mimique.retarget(take, mimique.Rig(human.points, human.faces), human, fps=1)
    assert_allclose([carried[name] for name in clip], clip.values.T, atol=0.1)


def test_fit_follows_a_list_of_clouds():
    human, rng = mimique.load_rig("builtin:human"), np.random.default_rng(0)
    clouds, weights = [], [0, 0.2, 0.4]
    for weight in weights:
        a, b, c = corners = human.pose({"jawOpen": weight})[human.triangles.T]
        facing = np.cross(b - a, c - a)[:, 2].clip(0)
        chosen = rng.choice(len(facing), 8000 + len(clouds), p=facing / facing.sum())
        shares = rng.dirichlet([1, 1, 1], len(chosen))
        clouds.append(np.einsum("nk,knx->nx", shares, corners[:, chosen]))
    assert_allclose(mimique.fit(human, clouds, fps=30)["jawOpen"], weights, atol=0.03)


def test_fit_writes_what_the_command_does_on_any_number_of_threads(rig):
    frames = rig.pose(wandering(rig, 300))
    frames += np.random.default_rng(0).normal(0, 2e-4, frames.shape)
    rig.save("rig.glb")
    np.save("take.npy", frames)
    command("fit", "rig.glb", "take.npy", "--fps", 30, "-o", "theirs.json")
    for threads in 1, 3:
        mimique.configure(threads=threads)
        mimique.fit("rig.glb", frames, fps=30).save("ours.json")
        assert Path("ours.json").read_bytes() == Path("theirs.json").read_bytes()


def test_speak_writes_what_the_command_does_from_a_file_or_its_samples():
    sound, text = DATA / "speech/praat/bobby_16bit_16khz_2ch.wav", "Bobby ripped the ledger"
    command("speak", sound, "--text", text, "--emotion", "sad", "-o", "theirs.json")
    line = mimique.speak(sound, text, emotion="sad")
    line.save("ours.json")
    assert Path("ours.json").read_bytes() == Path("theirs.json").read_bytes()
    assert [word.label.lower() for word in line.words] == text.lower().split()
    assert line.analysis == "align" and line.confidence > 0.5
    with wave.open(str(sound)) as file:
        samples = np.frombuffer(file.readframes(-1), "<i2").reshape(-1, 2)
    again = mimique.speak(samples, text, sample_rate=16000, emotion="sad", id=sound.stem)
    assert_allclose(again.values, line.values, atol=1e-6)


def test_a_bandage_restores_a_plane_in_each_pose():
    points, faces, _ = dome()
    planes = np.array([np.c_[points[:, :2], points[:, 0] * slope] for slope in (0, 0.5)])
    dented, dent = planes.copy(), [65, 66, 77, 78]
    dented[:, dent, 2] -= 0.01
    assert_allclose(mimique.bandage(dented, faces, dent, rest=planes[0]), planes, atol=1e-4)
    assert_allclose(mimique.bandage(dented[1], faces, dent, even=True), planes[1], atol=1e-5)


def test_relax_does_what_the_command_does(rig):
    pose = rig.pose([1, 0, 1])
    mimique.Rig(rig.points, rig.faces).save("rest.glb")
    mimique.Rig(pose, rig.faces).save("pose.glb")
    command("relax", "pose.glb", "--rest", "rest.glb", "-o", "theirs.glb")
    relaxed = mimique.relax(pose, rig.faces, rig.points)
    assert_array_equal(relaxed, mimique.load_rig("theirs.glb").points)
    assert np.abs(relaxed - pose).max() > 1e-3


def test_render_draws_the_pixels_that_the_command_writes(rig):
    clip = mimique.Clip({"left": [0, 1]}, fps=1)
    rig.save("rig.glb")
    clip.save("clip.json")
    command("render", "rig.glb", "clip.json", "--size", "40x30", "--fps", 2, "-o", "frames/")
    frames = mimique.render("rig.glb", clip, size=(40, 30), fps=2)
    theirs = [Image.open(file).convert("RGBA") for file in sorted(Path("frames").iterdir())]
    assert_array_equal(frames, theirs)
    assert frames.shape == (3, 30, 40, 4) and (frames[0] != frames[2]).any()
