"""Bakes a normal map with Blender's Cycles, at one sample a texel.

Usage: detail_baseline.py LIGHT.obj SCULPT.ply OUT.png SIZE REACH_MM
"""

import importlib
import sys


def main() -> None:
    light_file, sculpt_file, output, size, reach_mm = sys.argv[1:]
    bpy = importlib.import_module("bpy")
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.preferences.edit.use_global_undo = False
    bpy.ops.wm.ply_import(filepath=sculpt_file, forward_axis="Y", up_axis="Z")
    sculpt = bpy.context.object
    bpy.ops.wm.obj_import(filepath=light_file, forward_axis="Y", up_axis="Z")
    light = bpy.context.object
    for each in (sculpt, light):
        each.data.shade_smooth()
        each.select_set(True)
    image = bpy.data.images.new("normal", int(size), int(size), is_data=True)
    material = bpy.data.materials.new("baked")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    nodes.active = nodes.new("ShaderNodeTexImage")
    nodes.active.image = image
    light.data.materials.append(material)
    bpy.context.scene.render.engine = "CYCLES"
    bpy.context.scene.cycles.samples = 1
    reach = float(reach_mm) / 1e3
    bpy.ops.object.bake(
        type="NORMAL", use_selected_to_active=True, cage_extrusion=reach, max_ray_distance=2 * reach
    )
    image.save(filepath=output)


if __name__ == "__main__":
    main()
