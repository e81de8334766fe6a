"""Let Blender read, play and write GLB, FBX, USD and Alembic files, and compare moving meshes.

The arguments are steps, which run in order, so that one start of Blender serves a whole test:

    open FILE FPS            import FILE into an empty scene that runs at FPS
    play FIRST COUNT OUT     write these frames of every mesh to OUT, a NumPy file
    export FIRST COUNT OUT   export the scene over these frames, in the format of OUT's extension
    describe                 print the scene's objects, bones, shape keys and materials as JSON
    compare A B              print the largest distance in millimetres between two NumPy files

NumPy files are frames x points x 3, in metres with Y up. Time zero is frame 0. Each step that
prints gives one line, which starts with `RESULT `. `compare` alone needs no Blender.
"""

import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.float64]

# How many neighbours along a line, on each side, a vertex looks among for its twin.
WINDOW = 24


def blender() -> Any:
    """Import `bpy`, which takes seconds."""
    return importlib.import_module("bpy")


def family(path: str) -> str:
    """Name the importer and exporter for a file."""
    suffix = Path(path).suffix.lower()
    return "usd" if suffix.startswith(".usd") else {".gltf": "glb"}.get(suffix, suffix[1:])


def open_file(path: str, fps: str) -> None:
    """Replace the scene with a file's."""
    bpy = blender()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = int(fps)
    importers = {
        "glb": lambda: bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True),
        "fbx": lambda: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
        "usd": lambda: bpy.ops.wm.usd_import(filepath=path),
        "abc": lambda: bpy.ops.wm.alembic_import(filepath=path, as_background_job=False),
    }
    importers[family(path)]()


def world_points(evaluated: Any) -> Frames:
    """Give the deformed vertices of one object."""
    vertices = evaluated.data.vertices
    local = np.empty(3 * len(vertices), np.float32)
    vertices.foreach_get("co", local)
    matrix = np.array(evaluated.matrix_world, np.float64)
    world: Frames = local.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
    return world[:, [0, 2, 1]] * [1, 1, -1]


def play(first: str, count: str, out: str) -> None:
    """Evaluate every visible mesh, in order of name."""
    context = blender().context
    shown = (o for o in context.scene.objects if o.type == "MESH" and o.visible_get())
    meshes = sorted(shown, key=lambda o: o.name)
    frames = []
    for frame in range(int(first), int(first) + int(count)):
        context.scene.frame_set(frame)
        graph = context.evaluated_depsgraph_get()
        frames.append(np.concatenate([world_points(o.evaluated_get(graph)) for o in meshes]))
    np.save(out, np.array(frames, np.float32))


def export(first: str, count: str, out: str) -> None:
    """Write the scene with its animation as one take, sampled on every frame."""
    # The USDZ exporter changes the working folder.
    bpy, out = blender(), str(Path(out).absolute())
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = int(first), int(first) + int(count) - 1
    scene.frame_set(int(first))
    exporters = {
        "glb": lambda: bpy.ops.export_scene.gltf(
            filepath=out,
            export_animation_mode="ACTIVE_ACTIONS",
            export_all_influences=True,
            export_normals=False,
        ),
        "fbx": lambda: bpy.ops.export_scene.fbx(
            filepath=out,
            add_leaf_bones=False,
            bake_anim_use_all_actions=False,
            bake_anim_use_nla_strips=False,
            bake_anim_simplify_factor=0,
        ),
        "usd": lambda: bpy.ops.wm.usd_export(filepath=out, export_animation=True),
        "abc": lambda: bpy.ops.wm.alembic_export(
            filepath=out, start=scene.frame_start, end=scene.frame_end, as_background_job=False
        ),
    }
    exporters[family(out)]()


def describe() -> None:
    """Print what the scene is made of."""
    data = blender().data
    found = {
        "parents": {o.name: o.parent and o.parent.name for o in data.objects},
        "bones": [bone.name for armature in data.armatures for bone in armature.bones],
        "shapes": [block.name for key in data.shape_keys for block in key.key_blocks[1:]],
        "materials": [material.name for material in data.materials],
        "images": [list(image.size) for image in data.images],
        "actions": len(data.actions),
    }
    print("RESULT", json.dumps(found), flush=True)


def farthest(these: Frames, those: Frames) -> float:
    """Bound from above how far any path in `these` strays from the most alike in `those`."""
    direction = np.array([0.5377, 0.7138, 0.4487])
    places = those.mean(axis=0) @ direction
    order = np.argsort(places)
    middle = np.searchsorted(places[order], these.mean(axis=0) @ direction)
    best = np.full(these.shape[1], np.inf)
    for step in range(-WINDOW, WINDOW):
        twins = order[np.clip(middle + step, 0, len(order) - 1)]
        best = np.minimum(best, np.square(these - those[:, twins]).sum(axis=2).max(axis=0))
    return float(np.sqrt(best.max()))


def compare(first: str, second: str) -> None:
    """Match vertices by their whole paths, both ways, since formats split and reorder them."""
    a, b = (np.load(path).astype(np.float64) for path in (first, second))
    if len(a) != len(b):
        sys.exit(f"{first} has {len(a)} frames and {second} has {len(b)}")
    in_order = np.linalg.norm(a - b, axis=2).max() if a.shape == b.shape else np.inf
    distance = in_order if in_order < 2e-6 else min(in_order, max(farthest(a, b), farthest(b, a)))
    print("RESULT", 1000 * distance, flush=True)


def main(words: list[str]) -> None:
    """Run the steps."""
    steps: dict[str, tuple[Callable[..., None], int]] = {
        "open": (open_file, 2),
        "play": (play, 3),
        "export": (export, 3),
        "describe": (describe, 0),
        "compare": (compare, 2),
    }
    while words:
        step, count = steps[words[0]]
        step(*words[1 : 1 + count])
        words = words[1 + count :]


if __name__ == "__main__":
    main(sys.argv[1:])
