"""What the operators share: their mode, progress, warnings and errors."""

import warnings
from typing import Any, ClassVar

import bpy

import mimique


class Job:
    """An operator on the active mesh. `run` does the work, and says what it did."""

    bl_options: ClassVar = {"REGISTER", "UNDO"}
    report: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        active = context.active_object
        return active is not None and active.type == "MESH" and active.data.library is None

    def run(self, context: Any, progress: mimique.Progress) -> str:
        raise NotImplementedError

    def execute(self, context: Any) -> set[str]:
        windows, mode = context.window_manager, context.active_object.mode
        mimique.configure(offline=not bpy.app.online_access)
        windows.progress_begin(0, 100)
        # Outside object mode, the mesh's own data is out of date.
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", mimique.MimiqueWarning)
                done = self.run(
                    context, lambda _, n, of: windows.progress_update(100 * n // (of or 1))
                )
        except mimique.Error as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            windows.progress_end()
            if mode != "OBJECT":
                bpy.ops.object.mode_set(mode=mode)
        self.report({"INFO"}, done)
        for warning in caught:
            self.report({"WARNING"}, str(warning.message))
        return {"FINISHED"}


def axes_property() -> Any:
    return bpy.props.EnumProperty(
        name="Upright In",
        description="The axes in which the head stands along Z and looks along -Y",
        items=[
            ("WORLD", "World", "The scene's axes"),
            ("OBJECT", "Object", "The active object's own, for a head that is turned in the scene"),
        ],
    )
