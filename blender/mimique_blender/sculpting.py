"""The operators that make and mend shapes."""

from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

import mimique

from .curves import at_rest
from .heads import Array, Head, chosen, coordinates, faces, place, read
from .job import Job, axes_property

# Offsets below this share of the head's size are rounding, and no reason for a shape key.
STILL = 1e-6


class RigHead(Job, bpy.types.Operator):
    """Give the selected meshes, as one head, the shape keys of a template"""

    bl_idname = "mimique.rig_head"
    bl_label = "Rig This Head"

    template: StringProperty(
        name="Template",
        description="builtin:human, builtin:macaque or the file of a rig",
        default="builtin:human",
    )
    visemes: BoolProperty(name="Visemes", description="Add the 15 Oculus visemes too")
    replace: BoolProperty(name="Replace", description="Replace shape keys of the same names")
    landmarks: StringProperty(
        name="Landmarks",
        description="A file of the active object's vertices, for those that are found wrongly",
        subtype="FILE_PATH",
    )
    axes: axes_property()

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self)

    def run(self, context: Any, progress: mimique.Progress) -> str:
        objects = chosen(context)
        for own in objects:
            if sum(other.data == own.data for other in objects) > 1:
                advice = "use Object > Relations > Make Single User"
                raise mimique.InputError(f"{own.name}: it shares its mesh; {advice}")
        with at_rest(context, objects):
            head = Head(context, objects, self.axes)
        bare = head.rig()
        rig = mimique.transfer(
            bpy.path.abspath(self.template),
            bare,
            landmarks=bpy.path.abspath(self.landmarks) or None,
            add=["visemes"] * self.visemes,
            replace=self.replace,
            progress=progress,
        )
        rest, made = rig.pose(), 0
        least = STILL * np.ptp(rest, axis=0).max()
        for name, (low, high) in zip(rig.controls, rig.limits, strict=True):
            full = min(high, 1) or max(low, -1)
            offsets = (rig.pose({name: full}) - rest) / full
            offsets[np.abs(offsets).max(axis=1) < least] = 0
            is_same = name in bare.controls and np.allclose(
                offsets, bare.shape(name), atol=2 * least
            )
            if offsets.any() and not is_same and (self.replace or name not in bare.controls):
                head.set_shape(name, offsets, (low, high))
                made += 1
        return f"Made {made} shape keys"


class Mending(Job):
    """An operator on the selected vertices of the active shape key, or of a mesh that has none."""

    def mend(self, points: Array, polygons: Any, mask: Any, rest: Array | None) -> Array:
        raise NotImplementedError

    def run(self, context: Any, progress: mimique.Progress) -> str:
        own = context.active_object
        mesh, key = own.data, own.active_shape_key
        selected = read(mesh.vertices, "select", dtype=bool)
        if not selected.any():
            raise mimique.InputError(f"{own.name}: no vertex is selected; select some in Edit Mode")
        is_basis = key is None or key == mesh.shape_keys.reference_key
        before = coordinates(key.data if key else mesh.vertices)
        # The surface is mended in the proportions that it has in the scene.
        scale = np.array([abs(side) or 1 for side in own.matrix_world.to_scale()])
        rest = None if is_basis else coordinates(key.relative_key.data) * scale
        mended = self.mend(before * scale, faces(mesh), selected, rest) / scale
        change = np.where(selected[:, None], mended - before, 0)
        changed = [key.data] if key else []
        if is_basis:
            # The other keys keep their offsets, as they do when the basis is edited by hand.
            changed = [
                mesh.vertices,
                *(k.data for k in (mesh.shape_keys.key_blocks if key else ())),
            ]
        for items in changed:
            place(items, coordinates(items) + change)
        mesh.update()
        return f"Moved {np.count_nonzero(change.any(axis=1))} vertices"


class Bandage(Mending, bpy.types.Operator):
    """Refill the selected vertices from the surface round them"""

    bl_idname = "mimique.bandage"
    bl_label = "Bandage Selection"

    order: IntProperty(
        name="Order",
        description="1 stretches a film, 2 also matches the slope round it, and 3 the curvature",
        default=2,
        min=1,
        max=3,
    )
    even: BoolProperty(name="Even", description="Space the vertices evenly, as tangles need")

    def mend(self, points: Array, polygons: Any, mask: Any, rest: Array | None) -> Array:
        return mimique.bandage(points, polygons, mask, rest=rest, order=self.order, even=self.even)


class Relax(Mending, bpy.types.Operator):
    """Smooth the selected vertices of a shape key towards the edge flow and detail of its basis"""

    bl_idname = "mimique.relax"
    bl_label = "Relax Selection"

    iterations: IntProperty(
        name="Iterations", description="How far the effect spreads", default=20, min=1, soft_max=200
    )
    amount: FloatProperty(name="Amount", default=1, min=0, max=1, subtype="FACTOR")
    rest_influence: FloatProperty(
        name="Rest Influence",
        description="How much of the basis's spacing and detail returns",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
    )
    volume: FloatProperty(
        name="Volume",
        description="At 1 vertices only slide along the surface",
        min=0,
        max=1,
        subtype="FACTOR",
    )

    def mend(self, points: Array, polygons: Any, mask: Any, rest: Array | None) -> Array:
        return mimique.relax(
            points,
            polygons,
            points if rest is None else rest,
            mask=mask,
            iterations=self.iterations,
            amount=self.amount,
            # A basis is its own rest mesh, and would only be restored to itself.
            rest_influence=0 if rest is None else self.rest_influence,
            volume=self.volume,
        )
