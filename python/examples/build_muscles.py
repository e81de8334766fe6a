"""Builds a small muscle rig, and reads the strains of an expression."""

import mimique

model = mimique.muscle.build("builtin:macaque", tetrahedra=5000, poses=200)

names = mimique.muscle.curves(model)
strains = mimique.muscle.strains(model, {"AU12": 1})
for index in strains.argsort()[:3]:
    print(f"{names[index]} shortens by {-strains[index]:.0%}")
