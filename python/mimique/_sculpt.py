"""Rigging a head, and mending surfaces."""

from __future__ import annotations

from typing import Literal

from . import _arrays, _mimique
from ._arrays import Faces, Points
from ._call import Patterns, Progress, options, patterns
from ._errors import bad_usage
from ._numpy import ArrayLike, np
from ._rig import Mask, Places, Rig, RigLike, as_rig, places


def transfer(
    rig: RigLike,
    head: RigLike,
    *,
    landmarks: Places | None = None,
    mask: Mask | None = None,
    include: Patterns = (),
    exclude: Patterns = (),
    add: Patterns = (),
    replace: bool = False,
    progress: Progress | None = None,
) -> Rig:
    """`head` with the controls of `rig`, whatever their topologies.

    landmarks: The head's landmarks, which override those that are found.
    mask: How far each of the head's vertices may move.
    include, exclude: Patterns of the controls to carry, and to leave out.
    add: `visemes` or `vrm`, which are built from the ARKit shapes afterwards.
    replace: Whether a transferred shape replaces the head's own of that name.
    """
    rig, head = as_rig(rig), as_rig(head)
    given = options(
        landmarks=places(landmarks),
        mask=head._weights(mask),
        include=patterns(include),
        exclude=patterns(exclude),
        add=patterns(add),
        replace=replace,
        progress=progress,
    )
    return Rig._of(_mimique.transfer(rig._native, head._native, given))


def _edited(
    points: ArrayLike,
    faces: Faces,
    rest: ArrayLike | None,
    mask: ArrayLike | None,
    given: dict[str, object],
) -> Points:
    poses = _arrays.singles(points, "points", ("vertices", 3), ("poses", "vertices", 3))
    count = poses.shape[-2]
    neutral = None if rest is None else _arrays.singles(rest, "rest", (count, 3))
    weights = np.ones(count, np.float32) if mask is None else _arrays.weights(mask, count)
    stack = poses if poses.ndim == 3 else poses[None]
    edited = _mimique.edit(stack, _arrays.polygons(faces, count), neutral, weights, given)
    return edited.reshape(poses.shape)


def bandage(
    points: ArrayLike,
    faces: Faces,
    mask: ArrayLike,
    *,
    rest: ArrayLike | None = None,
    order: Literal[1, 2, 3] = 2,
    even: bool = False,
    progress: Progress | None = None,
) -> Points:
    """Refills the masked region from the surface round it, to mend dents, creases and tangles.

    points: Vertices × 3, or poses × vertices × 3. Any units serve, and the result is in them.
    mask: A weight or a truth value for each vertex, or the indices of some.
    rest: The mesh that `points` is a pose of. Offsets from it are refilled, so its detail stays.
    order: 1 stretches a film over the region, 2 also matches the slope round it, and 3 the
        curvature.
    even: Whether to space the vertices evenly, which suits spikes and bad tangles.
    """
    given = options(tool="bandage", order=order, even=even, progress=progress)
    return _edited(points, faces, rest, mask, given)


def relax(
    points: ArrayLike,
    faces: Faces,
    rest: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    iterations: int = 20,
    amount: float = 1.0,
    rest_influence: float = 1.0,
    volume: float = 0.0,
    progress: Progress | None = None,
) -> Points:
    """Smooths a pose towards the edge flow and detail of its `rest` mesh.

    points: Vertices × 3, or poses × vertices × 3. Any units serve, and the result is in them.
    mask: A weight or a truth value for each vertex, or the indices of some.
    iterations: How far the effect spreads. Too few leave broad pinches, and too many melt the pose.
    amount: How much of the result to use, from 0 to 1.
    rest_influence: At 1 the rest mesh's spacing and detail return. At 0 both are smoothed away.
    volume: At 1 vertices only slide along the surface. At 0 bumps and creases flatten too.
    """
    if rest is None:
        raise bad_usage("relaxing needs a rest mesh", "give the neutral's points")
    given = options(
        tool="relax",
        iterations=iterations,
        amount=amount,
        rest_influence=rest_influence,
        volume=volume,
        progress=progress,
    )
    return _edited(points, faces, rest, mask, given)
