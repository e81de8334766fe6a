"""Puts a template's controls on a bare head: here a synthetic one, broader than the template."""

import mimique

template = mimique.load_rig("builtin:human")
head = mimique.Rig(template.points * [1.15, 1, 0.95], template.faces)

rigged = mimique.transfer(template, head, include=["jawOpen", "eyeBlink*", "mouthSmile*"])

rigged.save("rigged.glb")
print(rigged.controls)
