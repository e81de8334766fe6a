"""Writes a clip as F-curves. Keys outside its frames stay, so that a scene can hold many."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion, Vector

import mimique

from .heads import Array, Head, keys, read

# The numbers of Blender's interpolations and handle types.
LINEAR, BEZIER, FREE = 1, 2, 0
# Blender takes keys that are nearer than half this many frames for one.
STEP = 0.02
DELTAS = {
    "delta_location": (0, 0, 0),
    "delta_rotation_euler": (0, 0, 0),
    "delta_rotation_quaternion": (1, 0, 0, 0),
}


def scene_fps(scene: Any) -> float:
    return float(scene.render.fps / scene.render.fps_base)


def find(owner: Any, path: str, index: int = 0) -> Any:
    """The F-curve that animates a property of the data-block `owner`, if it has one."""
    data = owner.animation_data
    if data is None or data.action is None:
        return None
    if not hasattr(data, "action_slot"):
        return data.action.fcurves.find(path, index=index)
    strips = (strip for layer in data.action.layers for strip in layer.strips)
    bags = (strip.channelbag(data.action_slot) for strip in strips if data.action_slot)
    return next((bag.fcurves.find(path, index=index) for bag in bags if bag), None)


def write(owner: Any, path: str, index: int, rows: Array, span: tuple[float, float]) -> None:
    """Replaces the keys in the frames of `span` with `rows` of frame, value and two slopes."""
    if find(owner, path, max(index, 0)) is None:
        owner.keyframe_insert(path, index=index, frame=span[0])
    curve = find(owner, path, max(index, 0))
    points = curve.keyframe_points
    frames = read(points, "co", 2)[:, 0]
    for old in np.flatnonzero((frames > span[0] - STEP) & (frames < span[1] + STEP))[::-1]:
        points.remove(points[int(old)], fast=True)

    frames, values, slopes_in, slopes_out = rows.T
    frames = np.maximum.accumulate(frames - STEP * np.arange(len(rows))) + STEP * np.arange(
        len(rows)
    )
    gaps = np.diff(frames)
    # Handles a third of the way to the next key make a Bézier the same cubic as Mimique's.
    before, after = np.r_[1, gaps] / 3, np.r_[gaps, 1] / 3
    chords = np.diff(values) / gaps
    is_straight = np.isclose(slopes_out[:-1], chords) & np.isclose(slopes_in[1:], chords)
    free = np.full(len(rows), FREE, np.int32)
    points.add(len(rows))
    for name, new in [
        ("handle_left_type", free),
        ("handle_right_type", free),
        ("interpolation", np.where(np.r_[is_straight, True], LINEAR, BEZIER).astype(np.int32)),
        ("co", np.c_[frames, values]),
        ("handle_left", np.c_[frames - before, values - slopes_in * before]),
        ("handle_right", np.c_[frames + after, values + slopes_out * after]),
    ]:
        every = read(points, name, *((1, np.int32) if new.ndim == 1 else (2, np.float32)))
        every[-len(rows) :] = new
        points.foreach_set(name, every.ravel())
    curve.update()


def _straight(frames: Array, values: Array) -> Array:
    chords = np.diff(values) / np.diff(frames)
    return np.column_stack([frames, values, np.r_[0, chords], np.r_[chords, 0]])


def write_controls(objects: Sequence[Any], clip: mimique.Clip, start: float, fps: float) -> int:
    """Keys the shape keys that `clip` names, and counts the curves that move."""
    span, moving = (start, start + clip.duration * fps), set()
    for own in objects:
        for key in (key for key in keys(own) if key.name in clip.names):
            rows, path = (
                clip.curve(key.name) * [fps, 1, 1 / fps, 1 / fps],
                key.path_from_id("value"),
            )
            rows[:, 0] += start
            if rows[:, 1:].any():
                moving.add(key.name)
            elif find(own.data.shape_keys, path) is None and key.value == 0:
                continue
            else:
                rows = np.array([[frame, 0, 0, 0] for frame in sorted(set(span))], float)
            write(own.data.shape_keys, path, -1, rows, span)
    return len(moving)


@contextmanager
def at_rest(context: Any, objects: Sequence[Any]) -> Iterator[None]:
    """Takes away, for the while, the head motion that an earlier clip gave `objects`."""
    keyed = [(own, name) for own in objects for name in DELTAS if find(own, name) is not None]
    now = [tuple(getattr(own, name)) for own, name in keyed]
    for own, name in keyed:
        setattr(own, name, DELTAS[name])
    context.view_layer.update()
    try:
        yield
    finally:
        for (own, name), value in zip(keyed, now, strict=True):
            setattr(own, name, value)


def _leaders(head: Head) -> Iterator[tuple[Any, Array]]:
    """The objects that don't already follow another of the head, with their matrices at rest."""
    for own, world in zip(head.objects, head.worlds, strict=True):
        above = own.parent
        while above is not None and above not in head.objects:
            above = above.parent
        if above is None:
            yield own, world


def write_head(head: Head, clip: mimique.Clip, start: float, fps: float) -> None:
    """Keys the head's motion in its objects' delta transforms. Call it inside `at_rest`."""
    poses = clip.head
    if poses is None:
        return
    frames = start + clip.times * fps
    motions = [
        np.array(Matrix.LocRotScale(Vector(pose[:3]), Quaternion(np.roll(pose[3:], 1)), None))
        for pose in poses
    ]
    for own, world in _leaders(head):
        basis = own.matrix_basis.copy()
        # Deltas of the user's own move into the plain transform, which leaves the object in place.
        if any(tuple(getattr(own, name)) != rest for name, rest in DELTAS.items()):
            for name, rest in DELTAS.items():
                setattr(own, name, rest)
            own.matrix_basis = basis
        if own.rotation_mode == "AXIS_ANGLE":
            own.rotation_mode = "QUATERNION"
        rig_from_parent = head.rig_from_world @ world @ np.array(basis.inverted())
        local = np.linalg.inv(rig_from_parent) @ np.array(motions) @ rig_from_parent
        origin = np.array([*basis.translation, 1])
        is_euler, turns = own.rotation_mode != "QUATERNION", []
        previous = Quaternion().to_euler(own.rotation_mode) if is_euler else Quaternion()
        for matrix in local:
            turn = Matrix(matrix).to_quaternion()
            turn = turn.to_euler(own.rotation_mode, previous) if is_euler else turn
            turn.make_compatible(previous)
            turns.append(previous := turn)
        rotation = "delta_rotation_euler" if is_euler else "delta_rotation_quaternion"
        for path, table in ("delta_location", (local @ origin - origin)[:, :3]), (rotation, turns):
            for index, values in enumerate(np.array(table).T):
                write(own, path, index, _straight(frames, values), (frames[0], frames[-1]))
