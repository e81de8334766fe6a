# mypy: ignore-errors
"""Rigs, clips and takes: what goes in comes out, and what can't is refused."""

import json
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import DATA, dome, wandering
from numpy.testing import assert_allclose, assert_array_equal

import mimique


def test_a_rig_poses_as_numpy_does(rig):
    points, faces, shapes = dome()
    values = wandering(rig, 5)
    expected = points + np.einsum("fc,cvx->fvx", values, np.array(list(shapes.values())))
    assert rig.controls == rig.shape_names == ("left", "right", "low")
    assert_allclose(rig.pose(values), expected, atol=1e-7)
    assert_allclose(rig.pose(values[2]), expected[2], atol=1e-7)
    assert_allclose(rig.pose({"low": 0.5}), points + shapes["low"] / 2, atol=1e-7)
    assert_array_equal(rig.faces, faces)
    assert_array_equal(rig.triangles[:2], [faces[0, :3], faces[0, [0, 2, 3]]])
    with pytest.raises(KeyError, match="did you mean 'left'"):
        rig.pose({"lefft": 1})


def test_limits_parts_and_new_shapes():
    points, faces, shapes = dome()
    mixed = [faces[0, :3], *faces[1:]]
    rig = mimique.Rig(points, mixed, shapes, limits={"low": (-1, 1)}, parts={"corner": [0]})
    assert_array_equal(np.flatnonzero(rig.mask("corner")), sorted(faces[0, :3]))
    changed = rig.with_shapes({"low": 2 * shapes["low"], "both": shapes["left"] + shapes["right"]})
    assert_array_equal(changed.limits, [[0, 1], [0, 1], [-1, 1], [0, 1]])
    assert_allclose(changed.pose({"low": -0.5}), points - shapes["low"], atol=1e-7)
    assert_allclose(changed.pose({"both": 1}), rig.pose({"left": 1, "right": 1}), atol=1e-7)
    assert_allclose(rig.shape("low"), shapes["low"], atol=1e-8)


def test_arrays_in_other_units_and_axes_are_saved_in_them(rig):
    points, faces, shapes = dome()

    def theirs(array):
        return array[..., [0, 2, 1]] * [100, -100, 100]

    other = mimique.Rig(
        theirs(points), faces, {n: theirs(s) for n, s in shapes.items()}, units="cm", up="z"
    )
    frames = rig.pose(wandering(rig, 3))
    assert (other.units, other.up) == ("cm", "z")
    assert_allclose(other.pose(wandering(rig, 3)), frames, atol=1e-7)
    assert_allclose(mimique.Take(theirs(frames), units="cm", up="z"), frames, atol=1e-7)
    mimique.Take(frames).save("take.npy", other)
    assert_allclose(np.load("take.npy"), theirs(frames), atol=1e-5)
    assert_allclose(mimique.load_take("take.npy", other), frames, atol=1e-7)


def test_a_clip_is_straight_between_its_samples():
    turn = [0, np.sin(0.25), 0, np.cos(0.25)]
    head = [[0, 0, 0, 0, 0, 0, 1], [0.1, 0, 0, 0, 0, 0, 1], [0.1, 0, 0, *turn]]
    clip = mimique.Clip({"a": [0, 1, 0], "b": [1, 1, 0.5]}, times=[0, 0.5, 2], fps=2, head=head)
    assert_allclose(clip.sample([0.25, 9]), [[0.5, 1], [0, 0.5]])
    assert_allclose(clip["a"], [0, 1, 2 / 3, 1 / 3, 0])
    assert_allclose(clip.curve("a")[1], [0.5, 1, 2, -2 / 3])
    assert_allclose(clip.sample_head(1.25), [0.1, 0, 0, 0, np.sin(0.125), 0, np.cos(0.125)])
    clip.save("clip.csv")
    table = np.loadtxt("clip.csv", delimiter=",", skiprows=1)
    assert_allclose(table, np.c_[clip.times, clip.values, clip.head], atol=1e-5)


def test_baking_matches_names_and_moves_the_head(rig):
    turned = [0.5, 0, 0, 0, np.sqrt(0.5), 0, np.sqrt(0.5)]
    clip = mimique.Clip({"LEFT": [1, 1], "tail": [0, 1]}, fps=1, head=[turned] * 2)
    with pytest.warns(mimique.MimiqueWarning, match="tail") as caught:
        take = mimique.bake(rig, clip, fps=4)
    assert (caught[0].message.kind, caught[0].filename) == ("unmatched", __file__)
    x, y, z = rig.pose({"left": 1}).T
    assert (len(take), take.fps, take[1:4].shape) == (5, 4, (3, len(x), 3))
    assert_allclose(take[-1], np.c_[z + 0.5, y, -x], atol=1e-6)


def test_real_markers_keep_their_names_and_rate():
    take = mimique.load_take(DATA / "markers/JawMoCap.trc")
    rows = (DATA / "markers/JawMoCap.trc").read_text().splitlines()
    first = next(row for row in rows if row.startswith("1\t")).split()[2:]
    assert (take.kind, take.fps, take.names) == ("markers", 60, tuple(rows[3].split()[2:]))
    assert_allclose(take[0], np.array(first, float).reshape(-1, 3) / 1000, atol=1e-6)


@pytest.mark.parametrize("extension", ["fbx", "usda", "abc"])
def test_an_animation_comes_back_from_the_formats_of_studios(rig, extension):
    values, path = wandering(rig, 5), f"scene.{extension}"
    rig.save(path, mimique.Clip(dict(zip(rig.controls, values.T, strict=True)), fps=24))
    if extension == "abc":
        frames = mimique.load_take(path, range=(1, None))[:]
    else:
        frames = mimique.bake(path, path)[1:]
    assert_allclose(frames, rig.pose(values[1:]), atol=1e-5)


def test_saving_keeps_the_rest_of_a_file_that_has_gone():
    def document(path):
        content = Path(path).read_bytes()
        return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])

    source = DATA / "vrm/VRMC_vrm_expressions_isBinary_Overrides.vrm"
    Path("copy.vrm").write_bytes(source.read_bytes())
    rig = mimique.load_rig("copy.vrm")
    Path("copy.vrm").unlink()
    for name in "first.vrm", "second.vrm":
        rig.save(name, mimique.Clip({rig.controls[0]: [0, 1]}, fps=1))
        metas = [document(own)["extensions"]["VRMC_vrm"]["meta"] for own in (name, source)]
        assert metas[0] == metas[1] and document(name)["animations"]


def test_rigs_clips_and_errors_survive_pickling(rig):
    values = wandering(rig, 4)
    clip = mimique.Clip(dict(zip(rig.controls, values.T, strict=True)), fps=29.97)
    with pytest.raises(FileNotFoundError) as raised:
        mimique.load_rig("absent.glb")
    copies = pickle.loads(pickle.dumps((rig, clip, raised.value)))
    assert_array_equal(copies[0].pose(values), rig.pose(values))
    assert_allclose(copies[1].values, values, atol=1e-6)
    assert copies[1].fps == 30000 / 1001
    assert isinstance(copies[2], mimique.FileError) and copies[2].file == Path("absent.glb")
    assert str(copies[2]) == str(raised.value)


POINTS, FACES, SHAPES = dome()
LOST = np.where(np.arange(len(POINTS))[:, None] == 7, np.nan, POINTS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: mimique.Rig(POINTS.T, FACES), "vertices × 3"),
        (lambda _: mimique.Rig(POINTS, FACES + 1), "names vertex 144"),
        (lambda _: mimique.Rig(POINTS, FACES - 1), "names vertex -1"),
        (lambda _: mimique.Rig(POINTS, FACES / 2), "whole numbers"),
        (lambda _: mimique.Rig(POINTS, [[0, 1, 2], [3, 4]]), "polygon 1"),
        (lambda _: mimique.Rig(LOST, FACES), "vertex 7"),
        (lambda _: mimique.Rig(POINTS, FACES, {"a": POINTS[1:]}), "shape 'a'"),
        (lambda _: mimique.Rig(POINTS, FACES, SHAPES, limits={"low": (1, -1)}), "low"),
        (lambda _: mimique.Rig(POINTS, FACES, units="furlong"), "not a known unit"),
        (lambda _: mimique.Clip({"a": [0, 1]}), "fps or times"),
        (lambda _: mimique.Clip({"a": [0, 1], "b": [0]}, fps=1), "curve 'b'"),
        (lambda _: mimique.Clip({"a": [0, 1]}, times=[1, 0]), "backwards"),
        (lambda _: mimique.Clip({"a": [0]}, fps=0), "not a frame rate"),
        (lambda _: mimique.Take([POINTS] * 2, times=[1, 1]), "don't rise"),
        (lambda _: mimique.Take([POINTS], names=["a"]), "1 names for 144"),
        (lambda _: mimique.Take(np.zeros((0, 4, 3))), "no points"),
        (lambda rig: rig.pose([np.nan, 0, 0]), "NaN"),
        (lambda rig: rig.save("rig.txt"), "end it in"),
        (lambda rig: mimique.fit(rig, [POINTS, LOST]), "frame 1: .*vertex 7"),
        (lambda rig: mimique.fit(rig, [POINTS[1:]]), "143"),
        (lambda rig: mimique.fit(rig, [POINTS], head="loose"), "solve, fixed"),
        (lambda rig: mimique.fit(rig, [POINTS], iterations=-1), "iterations"),
        (lambda rig: mimique.fit(rig, [POINTS], mask=[0.5]), "mask"),
        (lambda rig: mimique.fit(rig, [POINTS[:5]], markers={"0": 999}), "not on the mesh"),
        (lambda _: mimique.bandage(POINTS, FACES, [50], order=4), "order"),
        (lambda _: mimique.speak(np.zeros(100)), "sample_rate"),
        (lambda _: mimique.speak(np.zeros((2, 999)), sample_rate=8000), "channels"),
        (lambda rig: mimique.muscle.strains(rig), "not a muscle rig"),
        (lambda rig: mimique.render(rig, size=(0, 9)), "pixel"),
    ],
)
def test_bad_input_is_named(rig, call, message):
    with pytest.raises(mimique.Error, match=message) as raised:
        call(rig)
    assert isinstance(raised.value, ValueError) and raised.value.advice
