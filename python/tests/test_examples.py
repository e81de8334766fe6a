# mypy: ignore-errors
"""Runs each example, and checks what it made. The farm's runs in `test_farm.py`."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import EXAMPLES
from numpy.testing import assert_allclose

import mimique

pytestmark = pytest.mark.filterwarnings("ignore::mimique.MimiqueWarning")


def load_and_save(own):
    assert_allclose(own.take[15], own.macaque.pose({"jawOpen": 1}), atol=1e-6)
    assert_allclose(mimique.load_clip("gape.glb").values, own.clip.values, atol=1e-6)


def fit_take(own):
    assert own.error < 2.5e-4
    assert_allclose(own.clip["jawOpen"], own.truth["jawOpen"], atol=0.02)
    assert_allclose(own.clip.head[-1, :3], [0.02, 0, 0], atol=5e-4)


def rig_head(own):
    assert len(mimique.load_rig("rigged.glb").controls) == 5
    ours, theirs = (rig.pose({"jawOpen": 1}) - rig.points for rig in (own.rigged, own.template))
    assert np.abs(ours - theirs).max() < 0.2 * np.abs(theirs).max()


def bandage_dent(own):
    assert own.mask.sum() > 3 and np.abs(own.mended - own.smile).max() < 1e-3


def relax_shape(own):
    assert own.after < 0.6 * own.before
    assert_allclose(own.rig.pose({"cheekPuff": 1}), own.relaxed, atol=1e-6)


def speak_line(own):
    assert [word.label.lower() for word in own.line.words] == ["bob", "put", "my", "map", "back"]
    assert own.line["jawOpen"].max() > 0.2


def build_muscles(own):
    assert len(own.names) == len(own.strains) and set(own.names) < set(own.model.controls)
    assert own.strains[["zygomatic" in name for name in own.names]].min() < -0.05
    take = mimique.bake(own.model, mimique.Clip({"AU12": [0, 1]}, fps=1))
    flesh = mimique.muscle.measure(own.model, take, tetrahedra=5000)
    assert np.corrcoef([flesh[name][1] for name in own.names], own.strains)[0, 1] > 0.9


def retarget_clip(own):
    assert own.clip["jawOpen"].max() > 0.7 and own.clip["jawOpen"][0] < 0.05


def render_face(own):
    alpha = own.pixels[..., 3]
    assert own.pixels.shape == (120, 160, 4) and (alpha[60, 80], alpha[0, 0]) == (255, 0)


@pytest.mark.parametrize(
    "name", sorted({file.stem for file in EXAMPLES.glob("*.py")} - {"on_a_farm"})
)
def test_example(name):
    globals()[name](SimpleNamespace(**runpy.run_path(EXAMPLES / f"{name}.py")))
