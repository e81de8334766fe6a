"""Draws the undistorted views of a synthetic stereo take in Blender Cycles.

Usage: footage_cycles.py SCENE.json

It needs `bpy`, and `footage.py` writes its input. Everything is in cloud space, in metres. Light
is direct, with an even glow in place of what would bounce.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

GLOW = 0.1


def place(name: str, data: object) -> bpy.types.Object:
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def material(look: dict[str, Any]) -> bpy.types.Material:
    """The albedo is the map's red times the paint's, darkened by the product of their greens.

    The paint's blue is how clear a cornea is. On cards, the map's green is what is there.
    """
    made = bpy.data.materials.new("surface")
    made.use_nodes = True
    made.cycles.emission_sampling = "NONE"
    nodes, links = made.node_tree.nodes, made.node_tree.links

    def node(kind: str, *inputs: object, **settings: object) -> Any:
        new = nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(new, name, value)
        for socket, value in zip(new.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return new.outputs

    def picture(path: str, space: str) -> Any:
        image = bpy.data.images.load(path)
        image.colorspace_settings.name = space
        return node("TexImage", image=image)[0]

    def mix(share: object, first: object, second: object) -> Any:
        return node("MixShader", share, first, second)[0]

    drawn = node("SeparateColor", picture(look["map"], look.get("space", "Non-Color")))
    paint = node("SeparateColor", node("Attribute", attribute_name="paint")[0])
    hair = node("Math", drawn[1], paint[1], operation="MULTIPLY")[0]
    bare = node("Math", drawn[0], paint[0], operation="MULTIPLY")[0]
    albedo = node("Math", bare, node("Math", 1.0, hair, operation="SUBTRACT")[0])[0]
    albedo.node.operation = "MULTIPLY"
    surface = nodes["Principled BSDF"]
    links.new(albedo, surface.inputs["Base Color"])
    links.new(albedo, surface.inputs["Emission Color"])
    surface.inputs["Emission Strength"].default_value = GLOW
    surface.inputs["Roughness"].default_value = look["roughness"]
    surface.inputs["Specular IOR Level"].default_value = look["specular"]
    if "bump" in look:
        bump = node("Bump")[0]
        bump.node.inputs["Distance"].default_value = look["bump_depth"]
        links.new(picture(look["bump"], "Non-Color"), bump.node.inputs["Height"])
        links.new(bump, surface.inputs["Normal"])
    shader, white = surface.outputs[0], (1.0, 1.0, 1.0, 1.0)
    if look.get("cards"):
        shader = mix(drawn[1], node("BsdfTransparent")[0], shader)
    if "index" in look:
        refraction = node("BsdfRefraction", white, 0.0, look["index"])[0]
        cornea = mix(0.004, refraction, node("BsdfAnisotropic", white, 0.12)[0])
        # Lamps reach the iris unbent, since bent light would need thousands of samples.
        lit = mix(node("LightPath")["Is Shadow Ray"], cornea, node("BsdfTransparent")[0])
        shader = mix(paint[2], shader, lit)
    links.new(shader, nodes["Material Output"].inputs["Surface"])
    return made


def add_part(look: dict[str, Any]) -> tuple[bpy.types.Mesh, Any]:
    """The part's mesh, and its points in each frame."""
    part = np.load(look["arrays"])
    mesh = bpy.data.meshes.new("part")
    mesh.from_pydata(part["points"][0].tolist(), [], part["triangles"].tolist())
    mesh.shade_smooth()
    mesh.uv_layers.new().data.foreach_set("uv", part["uvs"].ravel())
    paint = np.column_stack([part["paint"], np.ones(len(part["paint"]))])
    mesh.attributes.new("paint", "FLOAT_COLOR", "POINT").data.foreach_set("color", paint.ravel())
    mesh.materials.append(material(look))
    place("part", mesh)
    return mesh, part["points"]


def add_stage(plan: dict[str, Any]) -> None:
    scene = bpy.context.scene
    scene.camera = place("camera", bpy.data.cameras.new("camera"))
    scene.camera.data.sensor_fit, scene.camera.data.clip_start = "HORIZONTAL", 0.01
    for position in plan["lamps"]:
        lamp = place("lamp", bpy.data.lights.new("lamp", "POINT"))
        lamp.location, lamp.data.energy, lamp.data.shadow_soft_size = position, plan["watts"], 0.004
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.render.use_persistent_data, scene.render.dither_intensity = True, 0
    settings = scene.render.image_settings
    settings.color_mode, settings.color_depth, settings.compression = "BW", "16", 0
    cycles = scene.cycles
    cycles.device, cycles.samples, cycles.filter_width = "CPU", plan["samples"], 1.5
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False
    cycles.diffuse_bounces, cycles.glossy_bounces, cycles.transmission_bounces = 0, 0, 2
    cycles.blur_glossy = 0


def draw(view: dict[str, Any], path: str) -> None:
    """`view` is a pinhole camera with square pixels, whose centres have whole coordinates."""
    scene, (width, height), (x, y) = bpy.context.scene, view["size"], view["centre"]
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.camera.matrix_world = Matrix(view["cloud_from_camera"])
    lens = scene.camera.data
    lens.lens = view["focal"] * lens.sensor_width / width
    lens.shift_x, lens.shift_y = ((width - 1) / 2 - x) / width, (y - (height - 1) / 2) / width
    # The same noise in both views would look like texture.
    scene.cycles.seed += 1
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(path)


def main() -> None:
    plan = json.loads(Path(sys.argv[1]).read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    parts = [add_part(look) for look in plan["parts"]]
    add_stage(plan)
    for frame in plan["frames"]:
        for mesh, points in parts:
            mesh.vertices.foreach_set("co", points[frame].ravel())
            mesh.update()
        for view in plan["views"]:
            draw(view, f"{view['stem']}{frame}.png")


if __name__ == "__main__":
    main()
