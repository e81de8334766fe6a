"""From a performance to a rig's curves."""

import os
from collections.abc import Mapping
from typing import Literal

from . import _mimique
from ._call import Patterns, Progress, options, patterns
from ._clip import Clip, ClipLike, as_clip, load_clip
from ._errors import bad_usage
from ._rig import Mask, Places, RigLike, as_rig, places
from ._take import TakeLike, as_take


def fit(
    rig: RigLike,
    take: TakeLike,
    *,
    fps: float | None = None,
    exact: bool = False,
    head: Literal["solve", "fixed"] = "solve",
    mask: Mask | None = None,
    vertex_weight: float = 1.0,
    shape_weight: float = 1.0,
    shape_angle: float = 5.0,
    closure_weight: float = 1.0,
    closure_distance: float = 4.0,
    smoothing: float = 1.0,
    iterations: int = 30,
    include: Patterns = (),
    exclude: Patterns = (),
    sharp: Patterns = (),
    regularize: Mapping[str, float] | None = None,
    initial: Literal["zero", "prefit"] | ClipLike = "zero",
    initial_weight: float = 0.0,
    gaze: Literal["auto", "fit", "measure"] | ClipLike = "auto",
    markers: Places | None = None,
    neutral_frame: int | None = None,
    progress: Progress | None = None,
) -> Clip:
    """Solves the rig's controls and the head's pose in each frame of a mesh, markers or clouds.

    take: A `Take`, a path, or an array of frames × points × 3.
    fps: The rate of an array or a path, whatever that says itself.
    exact: Plain bounded least squares on the vertices, with no other term and no smoothing.
    head: `fixed` if the take is already stabilised in the rig's space.
    mask: How much each vertex counts.
    vertex_weight, shape_weight, closure_weight: The weights of positions, of triangles' shapes,
        and of the gaps between lips and between lids.
    shape_angle: The shape term skips triangles with a corner sharper than these degrees.
    closure_distance: The gap at which closure has faded out, in millimetres on an adult's head.
    smoothing: Its strength over time. Too low, and curves tremble; too high, and speech mumbles.
    iterations: The most steps for one frame.
    include, exclude, sharp: Patterns of the controls to solve, to hold, and to leave unsmoothed.
    regularize: Patterns of controls, each with the weight of its pull towards zero.
    initial, initial_weight: What excluded controls keep, and how hard the rest are pulled to it.
    gaze: Whether gaze controls are fitted, measured from the eyeballs, or read from a clip.
    markers: Each marker's vertex, or its triangle, u and v. By default they are placed for you.
    neutral_frame: The frame of markers or clouds in which the face is at rest.
    """
    rig = as_rig(rig)
    given = options(
        exact=exact,
        head=head,
        mask=rig._weights(mask),
        vertex_weight=vertex_weight,
        shape_weight=shape_weight,
        shape_angle=shape_angle,
        closure_weight=closure_weight,
        closure_distance=closure_distance,
        smoothing=smoothing,
        iterations=iterations,
        include=patterns(include),
        exclude=patterns(exclude),
        sharp=patterns(sharp),
        regularize=list((regularize or {}).items()),
        initial=initial if initial in ("zero", "prefit") else as_clip(initial).on(rig)._native,
        initial_weight=initial_weight,
        gaze=gaze if gaze in ("auto", "fit", "measure") else as_clip(gaze)._native,
        markers=places(markers),
        neutral_frame=neutral_frame,
        progress=progress,
    )
    return Clip._of(_mimique.fit(rig._native, as_take(take, rig, fps)._native, given))


def retarget(
    performance: ClipLike | TakeLike,
    source: RigLike | None,
    target: RigLike,
    *,
    fps: float | None = None,
    neutral_frame: int | None = None,
    landmarks: Places | None = None,
    progress: Progress | None = None,
) -> Clip:
    """A clip of `target` that does what `source` does in a clip or a mesh take.

    source: The rig that a clip was made for, or a take's performer at rest. A take with faces of
        its own needs none.
    fps: The rate at which a clip is carried over, or that of an array or a take's path.
    neutral_frame: The frame of a take in which the performer is at rest, in place of `source`.
    landmarks: The target's landmarks, which override those that are found.
    """
    performer = None if source is None else as_rig(source)
    if isinstance(performance, str | os.PathLike) and not _mimique.is_take(performance):
        performance = load_clip(performance)
    given = options(neutral_frame=neutral_frame, landmarks=places(landmarks), progress=progress)
    native, to = None if performer is None else performer._native, as_rig(target)._native
    if not isinstance(performance, Clip):
        take = as_take(performance, performer, fps)._native
        return Clip._of(_mimique.retarget_take(take, native, to, given))
    if native is None:
        raise bad_usage("a clip doesn't say which rig it is for", "give that rig as the source")
    if neutral_frame is not None:
        raise bad_usage("neutral_frame is for a take, and this is a clip", "drop it")
    return Clip._of(_mimique.retarget_clip(performance._native, native, to, {**given, "fps": fps}))
