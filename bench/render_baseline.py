"""Draws the same head and strands in Blender Cycles, and prints the seconds that a frame takes.

Usage: render_baseline.py HEAD.glb STRANDS.obj CAMERA.json SIZE SAMPLES OUT.png

It needs `bpy`. Loading and a small first picture aren't timed. The strands don't move, and nothing
is denoised. The lamps are those of `--light studio`, under an even sky.
"""

import json
import math
import sys
import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

# Yaw, pitch and colour.
LAMPS = [(-0.55, 0.45, (1.05, 1.0, 0.94)), (2.35, 0.4, (0.85, 0.95, 1.15))]


def place(name: str, data: object) -> bpy.types.Object:
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def add_head(glb: str) -> None:
    bpy.ops.import_scene.gltf(filepath=glb)
    for material in bpy.data.materials:
        if "skin" in material.name:
            surface = material.node_tree.nodes["Principled BSDF"].inputs
            surface["Subsurface Weight"].default_value = 1.0
            surface["Subsurface Scale"].default_value = 0.002


def add_strands(obj: Path) -> None:
    lines = obj.read_text().splitlines()
    points = np.loadtxt([line[2:] for line in lines if line.startswith("v ")], dtype=np.float32)
    widths = np.array([line[3:] for line in lines if line.startswith("vt ")], dtype=np.float32)
    curves = bpy.data.hair_curves.new("coat")
    curves.add_curves([line.count(" ") for line in lines if line.startswith("l ")])
    x, y, z = points[:, :3].T
    curves.attributes["position"].data.foreach_set("vector", np.stack([x, -z, y], 1).ravel())
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", widths / 2)
    colors = np.column_stack([points[:, 3:], np.ones_like(x)]).ravel()
    curves.attributes.new("tint", "FLOAT_COLOR", "POINT").data.foreach_set("color", colors)

    material = bpy.data.materials.new("hair")
    material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    hair, tint = nodes.new("ShaderNodeBsdfHairPrincipled"), nodes.new("ShaderNodeAttribute")
    tint.attribute_name = "tint"
    links.new(tint.outputs["Color"], hair.inputs["Color"])
    links.new(hair.outputs[0], nodes["Material Output"].inputs["Surface"])
    curves.materials.append(material)
    place("coat", curves)


def add_stage(camera: Path) -> None:
    scene, lens = bpy.context.scene, json.loads(camera.read_text())
    scene.camera = place("camera", bpy.data.cameras.new("camera"))
    x, y, z = lens["eye"]
    scene.camera.location, scene.camera.rotation_euler = (x, -z, y), (math.pi / 2, 0, 0)
    scene.camera.data.angle = lens["field_of_view"]
    for yaw, pitch, color in LAMPS:
        lamp = place("lamp", bpy.data.lights.new("lamp", "SUN"))
        lamp.data.energy, lamp.data.color, lamp.data.angle = math.pi, color, 0.4
        way = Vector((math.sin(yaw), -math.cos(yaw), math.tan(pitch)))
        lamp.rotation_euler = way.to_track_quat("Z", "Y").to_euler()
    scene.world = bpy.data.worlds.new("sky")
    scene.world.color = (0.3, 0.3, 0.3)


def draw(size: int) -> float:
    render = bpy.context.scene.render
    render.resolution_x = render.resolution_y = size
    start = time.perf_counter()
    bpy.ops.render.render()
    return time.perf_counter() - start


def main() -> None:
    head, strands, camera, size, samples, out = sys.argv[1:]
    bpy.ops.wm.read_factory_settings(use_empty=True)
    add_head(head)
    add_strands(Path(strands))
    add_stage(Path(camera))
    scene = bpy.context.scene
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.cycles.device, scene.cycles.samples = "CPU", int(samples)
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    # Cycles then keeps its search trees from the first picture.
    scene.render.use_persistent_data = True
    draw(16)
    seconds = draw(int(size))
    bpy.data.images["Render Result"].save_render(out)
    print(json.dumps({"seconds": seconds, "version": bpy.app.version_string}))


if __name__ == "__main__":
    main()
