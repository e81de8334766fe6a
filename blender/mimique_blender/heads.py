"""Between Blender's mesh objects and a Mimique rig."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import mimique

Array: TypeAlias = NDArray[np.floating[Any]]

# Blender's heads stand along Z and look along -Y. Mimique's stand along Y and look along +Z.
Y_UP_FROM_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def read(items: Any, name: str, width: int = 1, dtype: type = np.float32) -> NDArray[Any]:
    """One property of all of a Blender collection, a row for each item."""
    values: NDArray[Any] = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def coordinates(items: Any) -> Array:
    return read(items, "co", 3)


def place(items: Any, points: Array) -> None:
    items.foreach_set("co", points.astype(np.float32).ravel())


def moved(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def faces(mesh: Any) -> list[NDArray[np.int32]]:
    corners = read(mesh.loops, "vertex_index", dtype=np.int32)
    return np.split(corners, read(mesh.polygons, "loop_start", dtype=np.int32))[1:]


def neutral(mesh: Any) -> Array:
    return coordinates(mesh.shape_keys.reference_key.data if mesh.shape_keys else mesh.vertices)


def keys(own: Any) -> list[Any]:
    """The shape keys of an object that a value drives."""
    block = own.data.shape_keys
    if block is not None and not block.use_relative:
        raise mimique.InputError(f"{own.name}: its shape keys are absolute; make them relative")
    return list(block.key_blocks)[1:] if block else []


def _offsets(own: Any, key: Any) -> Array:
    offsets = coordinates(key.data) - coordinates(key.relative_key.data)
    group = own.vertex_groups.get(key.vertex_group)
    if group is None:
        return offsets
    members = (vertex.groups for vertex in own.data.vertices)
    weights = [sum(each.weight for each in of if each.group == group.index) for of in members]
    return offsets * np.array(weights, np.float32)[:, None]


def chosen(context: Any) -> list[Any]:
    """The active mesh, then the other selected ones, such as eyes and teeth."""
    active = context.active_object
    others = (own for own in context.selected_objects if own.type == "MESH" and own != active)
    return [active, *sorted(others, key=lambda own: str(own.name))]


class Head:
    """Mesh objects as one rig, in metres with Y up. Shape keys of one name are one control."""

    def __init__(self, context: Any, objects: Sequence[Any], axes: str) -> None:
        units = context.scene.unit_settings
        meters = 1.0 if units.system == "NONE" else units.scale_length
        self.objects = objects
        self.worlds: list[Array] = [np.array(own.matrix_world) for own in objects]
        for own, world in zip(objects, self.worlds, strict=True):
            if np.linalg.det(world) == 0:
                raise mimique.InputError(f"{own.name}: its scale is zero; give it a size")
        self.meters_from_world: Array = Y_UP_FROM_Z_UP @ np.diag([meters, meters, meters, 1])
        # The active object's origin becomes the rig's, where single precision is finest.
        upright = np.eye(4)
        upright[:3, 3] = self.worlds[0][:3, 3]
        if axes == "OBJECT":
            upright[:3, :3] = objects[0].matrix_world.to_quaternion().to_matrix()
        self.rig_from_world: Array = self.meters_from_world @ np.linalg.inv(upright)
        self.matrices = [self.rig_from_world @ world for world in self.worlds]
        ends = np.cumsum([len(own.data.vertices) for own in objects])
        self.ranges = [slice(a, b) for a, b in zip([0, *ends[:-1]], ends, strict=True)]

    def rig(self) -> mimique.Rig:
        points = np.empty((self.ranges[-1].stop, 3), np.float32)
        polygons: list[NDArray[np.int32]] = []
        shapes: dict[str, Array] = {}
        limits: dict[str, tuple[float, float]] = {}
        parts: dict[str, list[int]] = {}
        for own, matrix, rows in zip(self.objects, self.matrices, self.ranges, strict=True):
            points[rows] = moved(matrix, neutral(own.data))
            for key in keys(own):
                shape = shapes.setdefault(key.name, np.zeros_like(points))
                shape[rows] = _offsets(own, key) @ matrix[:3, :3].T
                limits.setdefault(key.name, (min(key.slider_min, 0), max(key.slider_max, 0)))
            slots = read(own.data.polygons, "material_index", dtype=np.int32)
            named = [(own.name, np.arange(len(slots)))]
            named += [
                (s.name, np.flatnonzero(slots == n)) for n, s in enumerate(own.material_slots)
            ]
            for name, members in named:
                parts.setdefault(name, []).extend(members + len(polygons))
            # A mirroring transform turns the faces inside out.
            step = 1 if np.linalg.det(matrix) > 0 else -1
            polygons += [face[::step] + rows.start for face in faces(own.data)]
        parts = {name: members for name, members in parts.items() if name and members}
        return mimique.Rig(points, polygons, shapes, limits=limits, parts=parts)

    def set_shape(self, name: str, offsets: Array, limits: Sequence[float]) -> None:
        """Gives each object that `offsets` moves a shape key of them, or replaces its own."""
        for own, matrix, rows in zip(self.objects, self.matrices, self.ranges, strict=True):
            key = own.data.shape_keys and own.data.shape_keys.key_blocks.get(name)
            if key is None and not offsets[rows].any():
                continue
            if own.data.shape_keys is None:
                own.shape_key_add(name="Basis", from_mix=False)
            if key is None:
                key = own.shape_key_add(name=name, from_mix=False)
                key.value = 0
            key.relative_key, key.vertex_group = own.data.shape_keys.reference_key, ""
            key.slider_min, key.slider_max = limits
            place(key.data, neutral(own.data) + offsets[rows] @ np.linalg.inv(matrix[:3, :3]).T)
            own.data.update()
