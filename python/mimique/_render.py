"""Pictures of a rig, in skin and fur."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from . import _mimique
from ._call import Path, Progress, options
from ._clip import ClipLike, as_clip
from ._numpy import NDArray
from ._rig import RigLike, as_rig


def render(
    rig: RigLike,
    clip: ClipLike | None = None,
    *,
    time: float | None = None,
    start: float = 0.0,
    end: float | None = None,
    fps: float | None = None,
    controls: Mapping[str, float] | None = None,
    intensity: float = 1.0,
    head: Literal["moving", "followed", "still"] = "moving",
    size: tuple[int, int] = (720, 720),
    yaw: float = 0.0,
    pitch: float = 0.0,
    zoom: float = 1.0,
    aim: tuple[float, float] = (0.0, 0.0),
    fov: float | None = None,
    view: Literal["shaded", "clay", "wireframe", "muscles"] = "shaded",
    lights: Literal["studio", "flat", "back-lit", "none"] | None = None,
    light_yaw: float = 0.0,
    environment: Path | None = None,
    exposure: float = 0.0,
    background: tuple[int, int, int] | None = (46, 49, 54),
    fur: bool = True,
    strands: int | None = None,
    wind: tuple[float, float, float] = (0.0, 0.0, 0.0),
    supersampling: int | None = None,
    linear: bool = False,
    progress: Progress | None = None,
) -> NDArray[Any]:
    """Draws a still, height × width × RGBA, or a clip's frames, frames × height × width × RGBA.

    It is a still if there is no clip, or if `time` names a moment of it. Angles are degrees.

    start, end, fps: The part of the clip to draw, in seconds, and its rate.
    controls: Controls, or patterns of them, that keep a value whatever the clip says.
    intensity: A factor on the expression: 0 is rest, and above 1 is caricature.
    head: Whether it moves before a fixed camera, the camera follows it, or it keeps still.
    size: The width and the height in pixels.
    yaw, pitch: How far the camera stands round to the subject's left, and above.
    zoom, aim, fov: The magnification; where it aims, in heights of the head; the lens's angle.
    lights, light_yaw: A preset, and how far it is turned to the subject's left.
    environment: An equirectangular picture of the surrounding light.
    exposure: Stops of brightness to add.
    background: An sRGB colour, or None for transparency.
    fur, strands, wind: Whether fur is drawn, how many strands, and the wind in metres a second.
    supersampling: Samples across each pixel, from 1 to 4. By default 2 for a still, or else 1.
    linear: Whether to give float32 light with its alpha multiplied in, in place of uint8 sRGB.
    """
    given = options(
        time=time,
        start=start,
        end=end,
        fps=fps,
        controls=list((controls or {}).items()),
        intensity=intensity,
        head=head,
        size=size,
        yaw=yaw,
        pitch=pitch,
        zoom=zoom,
        aim=aim,
        fov=fov,
        view=view,
        lights=lights,
        light_yaw=light_yaw,
        environment=environment,
        exposure=exposure,
        background=background,
        fur=fur,
        strands=strands,
        wind=wind,
        supersampling=supersampling,
        linear=linear,
        progress=progress,
    )
    played = None if clip is None else as_clip(clip)._native
    frames = _mimique.render(as_rig(rig)._native, played, given)
    is_still = time is not None or clip is None and end is None
    return frames.reshape(frames.shape[1:]) if is_still else frames
