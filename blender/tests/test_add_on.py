# mypy: ignore-errors
"""Packs the add-on, installs it in Blender as a module, and uses each operator.

python blender/tests/test_add_on.py FOLDER, where FOLDER holds the `mimique` package.
"""

import os
import platform
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

REPOSITORY = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("MIMIQUE_DATA", REPOSITORY.parent / "shared/data"))
SITE = Path(sys.argv.pop(1))
WORK = tempfile.TemporaryDirectory()
os.environ["BLENDER_USER_RESOURCES"] = WORK.name

import bpy

SOUND, TEXT = DATA / "speech/praat/bobby_16bit_16khz.wav", "Bobby ripped the ledger"


def setUpModule():
    global mimique
    systems = {"linux": "linux_{}", "darwin": "macosx_11_0_{}", "win32": "win_{}"}
    tag = "cp310-abi3-" + systems[sys.platform].format(platform.machine().lower())
    wheel, packed = Path(WORK.name, f"mimique-0.1.0-{tag}.whl"), Path(WORK.name, "add-on.zip")
    with zipfile.ZipFile(wheel, "w") as archive:
        for file in (SITE / "mimique").iterdir():
            archive.write(file, f"mimique/{file.name}")
        record = "".join(f"{name},,\n" for name in archive.namelist())
        archive.writestr("mimique-0.1.0.dist-info/RECORD", record)
    pack = [sys.executable, REPOSITORY / "blender/pack.py", wheel, "-o", packed]
    subprocess.run(pack, check=True, capture_output=True)
    bpy.ops.extensions.package_install_files(filepath=str(packed), repo="user_default")
    import mimique

    assert mimique.__file__.startswith(WORK.name), mimique.__file__
    global HUMAN
    HUMAN = mimique.load_rig("builtin:human")


def z_up(points):
    return points[..., [0, 2, 1]] * [1, -1, 1]


def coordinates(items):
    points = np.empty(3 * len(items), np.float32)
    items.foreach_get("co", points)
    return points.reshape(-1, 3)


def add(name, points, faces):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(points.tolist(), [], [face.tolist() for face in faces])
    own = bpy.data.objects.new(name, mesh)
    bpy.context.collection.objects.link(own)
    own.select_set(True)
    bpy.context.view_layer.objects.active = own
    return own


def add_head(shapes=(), vertices=None):
    """The human in centimetres, as an FBX import leaves it: Y up inside, and stood up outside."""
    bpy.context.scene.unit_settings.scale_length = 0.01
    vertices = np.arange(len(HUMAN.points)) if vertices is None else vertices
    numbers = np.full(len(HUMAN.points), -1)
    numbers[vertices] = np.arange(len(vertices))
    faces = [numbers[face] for face in HUMAN.faces if numbers[face[0]] >= 0]
    own = add("Head", HUMAN.points[vertices] * 50, faces)
    own.rotation_euler, own.scale, own.location = (np.pi / 2, 0, 0), (2, 2, 2), (30, -20, 150)
    for name in ["Basis", *shapes] if shapes else []:
        pose = HUMAN.pose({} if name == "Basis" else {name: 1})[vertices]
        own.shape_key_add(name=name, from_mix=False).data.foreach_set("co", pose.ravel() * 50)
    bpy.context.view_layer.update()
    return own


def seen(name="Head", frame=None):
    """What Blender evaluates, in the world, as metres from where `add_head` puts the origin."""
    if frame is not None:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    own = bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(own.matrix_world)
    return (
        coordinates(own.data.vertices) @ matrix[:3, :3].T + matrix[:3, 3] - (30, -20, 150)
    ) / 100


def keys(name="Head"):
    return bpy.data.objects[name].data.shape_keys


def use(operator, **options):
    """Calls an operator as the interface does, between two steps of the undo history."""
    bpy.ops.ed.undo_push(message="Before")
    assert operator("EXEC_DEFAULT", True, **options) == {"FINISHED"}


class AddOn(unittest.TestCase):
    def setUp(self):
        bpy.ops.wm.read_homefile(use_empty=True)

    def test_a_head_of_two_objects_gets_shape_keys(self):
        piece = np.arange(len(HUMAN.points))
        for _ in range(200):
            np.minimum.at(piece, HUMAN.triangles, piece[HUMAN.triangles].min(axis=1)[:, None])
        skin = piece == np.bincount(piece).argmax()
        parts = {"Head": np.flatnonzero(~skin), "Head.001": np.flatnonzero(skin)}
        for vertices in parts.values():
            add_head(vertices=vertices)
        use(bpy.ops.mimique.rig_head)
        self.assertIn("mouthSmileLeft", keys("Head.001").key_blocks)
        expected = z_up(HUMAN.pose({"jawOpen": 1}))
        for name, vertices in parts.items():
            keys(name).key_blocks["jawOpen"].value = 1
            error = np.linalg.norm(seen(name) - expected[vertices], axis=1)
            self.assertLess(np.quantile(error, 0.99), 0.003, name)
        bpy.ops.ed.undo()
        self.assertEqual([keys(name) for name in parts], [None, None])

    def test_lip_sync_gives_the_curves_of_the_clip_at_the_scenes_rate(self):
        add_head(HUMAN.controls)
        scene = bpy.context.scene
        scene.render.fps, scene.render.fps_base, scene.frame_current = 30, 1.001, 240
        jaw = keys().key_blocks["jawOpen"]
        for frame, jaw.value in (10, 0.7), (250, 1.0):
            jaw.keyframe_insert("value", frame=frame)
        jaw.value, fps = 0, 30000 / 1001
        use(bpy.ops.mimique.lip_sync, filepath=str(SOUND), text=TEXT, head_motion=True)

        shapes = {name: HUMAN.pose({name: 1}) - HUMAN.points for name in HUMAN.controls}
        rig = mimique.Rig(HUMAN.points, HUMAN.faces, shapes)
        clip = mimique.speak(SOUND, TEXT, rig, fps=fps)
        take = mimique.bake(rig, clip)
        self.assertGreater(clip["jawOpen"].max(), 0.2)
        for frame in range(0, len(take), 3):
            assert_allclose(seen(frame=240 + frame), z_up(take[frame]), atol=1e-4)
        seen(frame=10)
        self.assertAlmostEqual(keys().key_blocks["jawOpen"].value, 0.7)
        self.assertGreater(scene.frame_end, 270)
        self.assertEqual([own.frame_start for own in scene.sequence_editor.strips], [240])
        bpy.ops.ed.undo()
        self.assertEqual(
            [len(c.keyframe_points) for c in keys().animation_data.action.fcurves], [2]
        )
        self.assertIsNone(bpy.data.objects["Head"].animation_data)

    def test_a_fit_follows_what_the_mesh_cache_modifier_shows(self):
        names = ["jawOpen", "mouthSmileLeft", "browInnerUp"]
        ramp = np.linspace(0, 1, 6)
        poses = [[0.02 * t, 0, 0, 0, np.sin(t / 3), 0, np.cos(t / 3)] for t in ramp]
        clip = mimique.Clip(
            dict(zip(names, [ramp, ramp**2, 1 - ramp], strict=True)), fps=1, head=poses
        )
        frames = mimique.bake(HUMAN, clip)[:] * 50
        cache = Path(WORK.name, "take.pc2")
        header = struct.pack("<12siiffi", b"POINTCACHE2", 1, frames.shape[1], 101, 1, len(frames))
        cache.write_bytes(header + frames.astype("<f4").tobytes())
        for mode in "XYZ", "QUATERNION":
            self.setUp()
            witness = add_head()
            modifier = witness.modifiers.new("Cache", "MESH_CACHE")
            modifier.cache_format, modifier.filepath, modifier.frame_start = "PC2", str(cache), 101
            witness.name = "Witness"
            witness.select_set(False)
            add_head(names).rotation_mode = mode
            # The second fit starts from a head that the first has left turned.
            for frame in 1, 105:
                seen(frame=frame)
                use(bpy.ops.mimique.fit_cache, filepath=str(cache), exact=True)
                for frame in range(101, 107):
                    assert_allclose(seen(frame=frame), seen("Witness"), atol=1e-5)
            self.assertGreater(np.abs(seen() - z_up(HUMAN.points)).max(), 0.05)

    def test_a_fit_in_the_files_own_space_and_rate_is_undone(self):
        add_head(["jawOpen"])
        bpy.context.scene.render.fps = 50
        frames = np.array([HUMAN.pose({"jawOpen": value}) for value in (0, 1, 0.5)]) + [0, 1, 0]
        cache = str(Path(WORK.name, "take.npy"))
        np.save(cache, frames * 1000)
        use(bpy.ops.mimique.fit_cache, filepath=cache, space="FILE", fps=25, exact=True)
        for index, frame in enumerate(frames):
            assert_allclose(seen(frame=1 + 2 * index) + (0.3, -0.2, 1.5), z_up(frame), atol=1e-5)
        bpy.ops.ed.undo()
        self.assertIsNone(keys().animation_data)

    def test_a_fit_recovers_the_keys_from_blenders_own_alembic(self):
        own = add_head(["jawOpen", "mouthSmileLeft"])
        own.rotation_euler[2], own.scale[0] = 0.6, -2
        cache = str(Path(WORK.name, "take.abc"))
        for frame, keys().key_blocks["jawOpen"].value in (11, 0), (14, 0.8):
            keys().key_blocks["jawOpen"].keyframe_insert("value", frame=frame)
        expected = [seen(frame=frame) for frame in range(11, 15)]
        bpy.ops.wm.alembic_export(filepath=cache, start=11, end=14, global_scale=0.01)
        keys().animation_data_clear()
        use(bpy.ops.mimique.fit_cache, filepath=cache, exact=True, axes="OBJECT")
        assert_allclose([seen(frame=frame) for frame in range(11, 15)], expected, atol=1e-5)
        self.assertAlmostEqual(keys().key_blocks["jawOpen"].value, 0.8, 3)

    def dent(self, items):
        mesh = bpy.data.objects["Head"].data
        forehead = HUMAN.points[HUMAN.shape("browInnerUp")[:, 1].argmax()] + [0, 0.03, 0]
        mask = np.linalg.norm(HUMAN.points - forehead, axis=1) < 0.015
        self.assertGreater(mask.sum(), 2)
        for elements in mesh.polygons, mesh.edges:
            elements.foreach_set("select", [False] * len(elements))
        mesh.vertices.foreach_set("select", mask)
        for each in items:
            each.foreach_set("co", (coordinates(each) - mask[:, None] * [0, 0, 0.5]).ravel())
        return mask

    def test_a_shape_key_is_mended_in_edit_mode(self):
        tools = (bpy.ops.mimique.bandage, {}), (bpy.ops.mimique.relax, {"iterations": 200})
        for operator, options in tools:
            self.setUp()
            own = add_head(["browInnerUp"])
            own.active_shape_key_index = 1
            whole = coordinates(own.active_shape_key.data)
            mask = self.dent([own.active_shape_key.data])
            dented = coordinates(own.active_shape_key.data)
            bpy.ops.object.mode_set(mode="EDIT")
            use(operator, **options)
            self.assertEqual(bpy.context.mode, "EDIT_MESH")
            bpy.context.object.update_from_editmode()
            mended = coordinates(keys().key_blocks[1].data)
            self.assertLess(np.abs(mended - whole).max(), 0.1)
            assert_allclose(mended[~mask], whole[~mask], atol=1e-6)
            bpy.ops.ed.undo()
            bpy.ops.object.mode_set(mode="OBJECT")
            assert_allclose(coordinates(keys().key_blocks[1].data), dented, atol=1e-6)

    def test_other_keys_follow_a_mended_basis(self):
        own = add_head(["jawOpen"])
        self.dent([own.data.vertices, *(key.data for key in keys().key_blocks)])
        dented = seen()
        use(bpy.ops.mimique.bandage, even=True)
        assert_allclose(seen(), z_up(HUMAN.points), atol=0.003)
        basis, jaw = (coordinates(key.data) for key in keys().key_blocks)
        assert_allclose((jaw - basis) / 50, HUMAN.pose({"jawOpen": 1}) - HUMAN.points, atol=1e-6)
        bpy.ops.ed.undo()
        assert_array_equal(seen(), dented)

    def test_the_panel_and_the_menu_offer_each_operator_once_there_is_a_mesh(self):
        for kind in bpy.types.VIEW3D_PT_mimique, bpy.types.VIEW3D_MT_mimique:
            # Without a window Blender draws nothing, so a stand-in takes down the buttons.
            holder = mock.Mock()
            kind.draw(holder, bpy.context)
            names = [call.args[0] for call in holder.layout.column().operator.call_args_list]
            self.assertCountEqual(names, [f"mimique.{name}" for name in dir(bpy.ops.mimique)])
        operators = [getattr(bpy.ops.mimique, name) for name in dir(bpy.ops.mimique)]
        self.assertEqual([operator.poll() for operator in operators], [False] * 5)
        add_head(["jawOpen"])
        self.assertEqual([operator.poll() for operator in operators], [True] * 5)

    def test_mistakes_are_reported_and_change_nothing(self):
        add_head()
        with self.assertRaisesRegex(RuntimeError, "Rig This Head first"):
            bpy.ops.mimique.lip_sync(filepath=str(SOUND))
        bpy.data.objects.remove(bpy.context.object)
        add_head(["jawOpen"])
        with self.assertRaisesRegex(RuntimeError, "absent.pc2.*check the path"):
            bpy.ops.mimique.fit_cache(filepath="absent.pc2")
        self.assertIsNone(keys().animation_data)


if __name__ == "__main__":
    unittest.main()
