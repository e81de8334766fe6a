"""Mimique for Blender. All that it makes are ordinary shape keys and F-curves."""

from typing import Any

import bpy

from .animating import FitCache, LipSync
from .sculpting import Bandage, Relax, RigHead


def _buttons(layout: Any) -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    for group in (RigHead, LipSync, FitCache), (Bandage, Relax):
        column = layout.column(align=True)
        for operator in group:
            column.operator(operator.bl_idname)


class Panel(bpy.types.Panel):
    bl_idname = "VIEW3D_PT_mimique"
    bl_label = bl_category = "Mimique"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"

    def draw(self, context: Any) -> None:
        _buttons(self.layout)


class Menu(bpy.types.Menu):
    bl_idname = "VIEW3D_MT_mimique"
    bl_label = "Mimique"

    def draw(self, context: Any) -> None:
        _buttons(self.layout)


def _submenu(menu: Any, context: Any) -> None:
    menu.layout.menu(Menu.bl_idname)


CLASSES = RigHead, LipSync, FitCache, Bandage, Relax, Panel, Menu
MENUS = "VIEW3D_MT_object", "VIEW3D_MT_edit_mesh_vertices"


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    for name in MENUS:
        getattr(bpy.types, name).append(_submenu)


def unregister() -> None:
    for name in MENUS:
        getattr(bpy.types, name).remove(_submenu)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
