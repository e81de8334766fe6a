"""An open facial animation pipeline.

Every job is a function between three kinds of data, none of which changes once it is made:

    Rig   a mesh and the controls that deform it; a bare head is a rig with none
    Clip  named curves in seconds, and the head's pose
    Take  observed points over time, read a frame at a time

Arrays are in metres, with Y up and the face looking along +Z.

    >>> import mimique
    >>> rig = mimique.load_rig("builtin:macaque")
    >>> take = mimique.bake(rig, "builtin:yawn")
    >>> mimique.fit(rig, take)["jawOpen"].max().round(1)
"""

import importlib
from typing import TYPE_CHECKING

from ._mimique import __version__ as __version__

if TYPE_CHECKING:
    from . import farm as farm
    from ._api import *
else:
    # The command starts here too, and shouldn't wait for NumPy.
    def __getattr__(name):
        if name == "farm":
            return importlib.import_module(".farm", __name__)
        api = importlib.import_module("._api", __name__)
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'mimique' has no attribute {name!r}")
        return globals().setdefault(name, getattr(api, name))

    def __dir__():
        return sorted({*globals(), *__getattr__("__all__"), "farm"})
