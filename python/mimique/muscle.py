"""Muscle rigs, whose controls are the strains of curves under the skin.

A muscle rig is a `Rig` like any other, so it poses, fits, speaks, retargets and renders.
"""

from __future__ import annotations

import os
from collections.abc import Iterable

from . import _mimique
from ._arrays import Values
from ._call import Path, Patterns, Progress, options, patterns
from ._clip import Clip
from ._numpy import np
from ._rig import Mask, Places, Pose, Rig, RigLike, as_rig, places
from ._take import Take, TakeLike, as_take

__all__ = ["build", "curves", "measure", "strains"]


def build(
    rig: RigLike,
    takes: Iterable[TakeLike] | TakeLike = (),
    *,
    actor: RigLike | None = None,
    tetrahedra: int = 16_000,
    poses: int = 1500,
    frames: int = 5000,
    seed: int = 0,
    keep: Patterns = (),
    atlas: Path | None = None,
    landmarks: Places | None = None,
    jaw_mask: Mask | None = None,
    eye_mask: Mask | None = None,
    progress: Progress | None = None,
) -> Rig:
    """Builds a muscle rig from the shapes of `rig`, and from any `takes` of its mesh.

    actor: An actor's muscle rig, of which the head becomes a character. They then share strains.
    tetrahedra: About how many the flesh has.
    poses: How many expressions and visemes the rig is posed through.
    frames: The most frames of the takes to learn from.
    seed: It chooses the poses, and where training starts.
    keep: Patterns of controls that keep their own shapes.
    atlas: A file of curves and tissue depths, in place of the built-in ones.
    landmarks: The head's landmarks, which override those that are found.
    jaw_mask, eye_mask: How far each vertex goes with the jaw, and travels round its eyeball.
    """
    rig = as_rig(rig)
    is_one = isinstance(takes, Take | str | os.PathLike | np.ndarray)
    listed: Iterable[TakeLike] = [takes] if is_one else takes  # type: ignore[assignment, list-item]
    given = options(
        tetrahedra=tetrahedra,
        poses=poses,
        frames=frames,
        seed=seed,
        keep=patterns(keep),
        atlas=atlas,
        landmarks=places(landmarks),
        jaw_mask=rig._weights(jaw_mask),
        eye_mask=rig._weights(eye_mask),
        progress=progress,
    )
    natives = [as_take(take, rig)._native for take in listed]
    model = None if actor is None else as_rig(actor)._native
    return Rig._of(_mimique.build_muscles(rig._native, natives, model, given))


def measure(
    rig: RigLike,
    take: TakeLike,
    *,
    fps: float | None = None,
    tetrahedra: int = 16_000,
    atlas: Path | None = None,
    landmarks: Places | None = None,
    progress: Progress | None = None,
) -> Clip:
    """The strains that the flesh of any rig has in each frame of a mesh take."""
    rig = as_rig(rig)
    given = options(
        tetrahedra=tetrahedra, atlas=atlas, landmarks=places(landmarks), progress=progress
    )
    return Clip._of(_mimique.measure_strains(rig._native, as_take(take, rig, fps)._native, given))


def curves(model: Rig) -> tuple[str, ...]:
    """The names of a muscle rig's curves, each of which is a control too."""
    return tuple(model._native.muscles())


def strains(model: Rig, values: Pose | None = None) -> Values:
    """The strain that each curve shows at these control values, or poses × curves.

    Below zero is contraction. `values` is as for `Rig.pose`.
    """
    given = model._values(values)
    found = model._native.strains(np.atleast_2d(given))
    return found if given.ndim == 2 else found.ravel()
