"""All that the package promises, besides `farm`."""

from . import muscle
from ._call import Progress, configure
from ._clip import Clip, Interval, load_clip
from ._errors import Error, FileError, InputError, MimiqueWarning, UsageError
from ._fit import fit, retarget
from ._render import render
from ._rig import Rig, load_rig
from ._sculpt import bandage, relax, transfer
from ._speak import Speech, speak
from ._take import Take, bake, load_take

__all__ = [
    "Clip",
    "Error",
    "FileError",
    "InputError",
    "Interval",
    "MimiqueWarning",
    "Progress",
    "Rig",
    "Speech",
    "Take",
    "UsageError",
    "bake",
    "bandage",
    "configure",
    "fit",
    "load_clip",
    "load_rig",
    "load_take",
    "muscle",
    "relax",
    "render",
    "retarget",
    "speak",
    "transfer",
]
