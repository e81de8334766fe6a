"""The operators that make F-curves."""

import math
import os
import tempfile
import warnings
from typing import IO, Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

import mimique

from .curves import at_rest, scene_fps, write_controls, write_head
from .heads import Array, Head, chosen, moved
from .job import Job, axes_property

EMOTIONS = "neutral", "happy", "sad", "angry", "afraid", "disgusted", "surprised", "flirting"
# Caches that hold bare numbers, as Blender's Mesh Cache modifier reads them.
BARE_CACHES = ".pc2", ".mdd", ".npy"
BLOCK_FRAMES = 64


class Animating(Job):
    """An operator that asks for a file, and keys the selected meshes from it."""

    head_motion: Any

    def invoke(self, context: Any, event: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def rig(self, head: Head) -> mimique.Rig:
        rig = head.rig()
        if not rig.controls:
            name = head.objects[0].name
            raise mimique.InputError(f"{name}: it has no shape keys; use Rig This Head first")
        return rig

    def key(self, context: Any, head: Head, clip: mimique.Clip, start: float) -> str:
        scene = context.scene
        fps = scene_fps(scene)
        count = write_controls(head.objects, clip, start, fps)
        if self.head_motion:
            write_head(head, clip, start, fps)
        end = math.ceil(start + clip.duration * fps - 1e-3)
        scene.frame_end = max(scene.frame_end, end)
        return f"Keyed {count} shape keys from frame {start:g} to {end}"

    def execute(self, context: Any) -> set[str]:
        ended = super().execute(context)
        context.scene.frame_set(context.scene.frame_current)
        return ended


class LipSync(Animating, bpy.types.Operator):
    """Key the shape keys of the selected meshes to speak a recording, from the current frame"""

    bl_idname = "mimique.lip_sync"
    bl_label = "Lip-Sync This Sound"

    filepath: StringProperty(name="Sound", subtype="FILE_PATH")
    filter_glob: StringProperty(
        default="*.wav;*.flac;*.ogg;*.opus;*.mp3;*.aif;*.aiff", options={"HIDDEN"}
    )
    text: StringProperty(
        name="Text",
        description="The words, with any tags. By default it is the .txt beside the sound",
        options={"SKIP_SAVE"},
    )
    emotion: EnumProperty(name="Emotion", items=[(e, e.title(), "") for e in EMOTIONS])
    strength: FloatProperty(
        name="Strength", description="0.5 mumbles and 1.5 declaims", default=1, min=0, max=3
    )
    gestures: FloatProperty(
        name="Gestures", description="Brow raises, glances and blinks", default=1, min=0, max=3
    )
    seed: IntProperty(name="Seed", description="Another number rerolls the acting", min=0)
    head_motion: BoolProperty(name="Head Motion", description="Key nods in delta transforms")
    add_sound: BoolProperty(name="Add Sound", description="Add a sound strip too", default=True)
    axes: axes_property()

    def run(self, context: Any, progress: mimique.Progress) -> str:
        scene, objects, sound = context.scene, chosen(context), bpy.path.abspath(self.filepath)
        with at_rest(context, objects):
            head = Head(context, objects, self.axes)
            clip = mimique.speak(
                sound,
                self.text or None,
                self.rig(head),
                fps=scene_fps(scene),
                emotion=self.emotion,
                strength=self.strength,
                gestures=self.gestures,
                seed=self.seed,
                progress=progress,
            )
            done = self.key(context, head, clip, scene.frame_current)
        if self.add_sound:
            _add_sound(scene, sound, scene.frame_current)
        return done


def _add_sound(scene: Any, path: str, frame: int) -> None:
    editor = scene.sequence_editor or scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    sounds = (own for own in strips if own.type == "SOUND" and own.frame_start == frame)
    if all(bpy.path.abspath(own.sound.filepath) != path for own in sounds):
        strips.new_sound(os.path.basename(path), path, 1, frame)


def _moved_take(take: mimique.Take, matrix: Array, fps: float, file: IO[bytes]) -> mimique.Take:
    """`take` in another space. Its frames wait in `file`, so that a long one needs no memory."""
    frames = np.memmap(file, np.float32, "w+", shape=(len(take), *take[0].shape))
    for first in range(0, len(take), BLOCK_FRAMES):
        block = slice(first, first + BLOCK_FRAMES)
        frames[block] = moved(matrix, take[block])
    times = None if take.fps is None and take.kind == "mesh" else take.times
    kind: Any = take.kind
    return mimique.Take(frames, fps=take.fps or fps, times=times, kind=kind, names=take.names)


class FitCache(Animating, bpy.types.Operator):
    """Key the shape keys to follow a cache of the active mesh, or markers"""

    bl_idname = "mimique.fit_cache"
    bl_label = "Fit This Cache"

    filepath: StringProperty(name="Cache", subtype="FILE_PATH")
    space: EnumProperty(
        name="Space",
        description="What the cache's coordinates are in",
        items=[
            ("AUTO", "Automatic", "Object for PC2, MDD and NumPy, and otherwise File"),
            ("OBJECT", "Object", "The mesh's own, as the Mesh Cache modifier takes them"),
            ("WORLD", "World", "The scene's axes and units"),
            ("FILE", "File", "What the file states, or else what its size and shape suggest"),
        ],
    )
    fps: FloatProperty(
        name="Frame Rate", description="0 is the file's own, or else the scene's", min=0
    )
    own_start: BoolProperty(
        name="Cache's Start",
        description="Start at the frame that the file names, if any, in place of the current one",
        default=True,
    )
    exact: BoolProperty(name="Exact", description="Match the vertices alone, with no smoothing")
    smoothing: FloatProperty(name="Smoothing", default=1, min=0, soft_max=10)
    head_motion: BoolProperty(
        name="Head Motion", description="Key the head's motion in delta transforms", default=True
    )
    axes: axes_property()

    def open(self, head: Head, rig: mimique.Rig) -> tuple[mimique.Take, Array]:
        """The cache, and the matrix from its space to the rig's."""
        path, fps = bpy.path.abspath(self.filepath), self.fps or None
        is_bare = path.lower().endswith(BARE_CACHES)
        if self.space == "FILE" or self.space == "AUTO" and not is_bare:
            matrix = head.rig_from_world @ np.linalg.inv(head.meters_from_world)
            return mimique.load_take(path, None if is_bare else rig, fps=fps), matrix
        matrix = head.rig_from_world if self.space == "WORLD" else head.matrices[0]
        # These units and axes leave the numbers as they are, so their size here means nothing.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*times the rig's size")
            return mimique.load_take(path, rig, fps=fps, units="m", up="y"), matrix

    def run(self, context: Any, progress: mimique.Progress) -> str:
        scene, objects = context.scene, chosen(context)
        with at_rest(context, objects), tempfile.TemporaryFile() as file:
            head = Head(context, objects, self.axes)
            # The cache has the vertices of the active mesh alone.
            rig = self.rig(Head(context, objects[:1], self.axes))
            take, matrix = self.open(head, rig)
            fps, start = scene_fps(scene), scene.frame_current
            if self.own_start and take.start_frame is not None:
                start = take.start_frame * fps / (take.fps or fps)
            if take.kind != "cloud":
                take = _moved_take(take, matrix, fps, file)
            clip = mimique.fit(
                rig, take, exact=self.exact, smoothing=self.smoothing, progress=progress
            )
            return self.key(context, head, clip, start)
