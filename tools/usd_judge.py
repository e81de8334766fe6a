"""Let Pixar's `usd-core` validate, evaluate and convert USD files.

The arguments are steps, which run in order:

    validate FILE                  print the errors that the validators find, as JSON
    play FILE FIRST COUNT OUT      write these frames of every mesh to OUT, a NumPy file
    convert FILE OUT               write the layer as USDC, or with all that it names as USDZ

NumPy files are frames x points x 3, in metres with Y up. A step that prints gives one line, which
starts with `RESULT `.
"""

import importlib
import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Sdf, Usd, UsdGeom, UsdSkel, UsdUtils, UsdValidation = (
    importlib.import_module(f"pxr.{name}")
    for name in ["Sdf", "Usd", "UsdGeom", "UsdSkel", "UsdUtils", "UsdValidation"]
)


def validate(path: str) -> None:
    """Run every validator that is registered."""
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    found = UsdValidation.ValidationContext(validators).Validate(Usd.Stage.Open(path))
    faults = sorted({f"{fault.GetName()}: {fault.GetMessage()}" for fault in found})
    print("RESULT", json.dumps({"validators": len(validators), "faults": faults}), flush=True)


def shaped(cache: Any, prim: Any, skeleton: Any, points: Any, time: float) -> Any:
    """Add a mesh's blend shapes to its points."""
    skinning, animation = cache.GetSkinningQuery(prim), skeleton.GetAnimQuery()
    if not (skinning.HasBlendShapes() and animation):
        return points
    known = animation.ComputeBlendShapeWeights(time) or []
    by_name = dict(zip(animation.GetBlendShapeOrder(), known, strict=False))
    weights = [by_name.get(name, 0.0) for name in skinning.GetBlendShapeOrder()]
    shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim))
    lists = shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets()
    if not shapes.ComputeDeformedPoints(*shapes.ComputeSubShapeWeights(weights), *lists, points):
        sys.exit(f"the blend shapes of {prim.GetPath()} failed")
    return points


def world_points(cache: Any, prim: Any, time: float) -> NDArray[np.float64]:
    """Give the deformed vertices of one mesh."""
    points, holder = UsdGeom.PointBased(prim).GetPointsAttr().Get(time), prim
    bound = UsdSkel.BindingAPI(prim).GetInheritedSkeleton()
    if bound and (skinning := cache.GetSkinningQuery(prim)):
        skeleton = cache.GetSkelQuery(bound)
        points = shaped(cache, prim, skeleton, points, time)
        if skinning.HasJointInfluences():
            holder = bound.GetPrim()
            if not skinning.ComputeSkinnedPoints(skeleton.ComputeSkinningTransforms(time), points):
                sys.exit(f"the skin of {prim.GetPath()} failed")
    matrix = np.array(UsdGeom.Xformable(holder).ComputeLocalToWorldTransform(time))
    world: NDArray[np.float64] = np.array(points, np.float64) @ matrix[:3, :3] + matrix[3, :3]
    return world


def play(path: str, first: str, count: str, out: str) -> None:
    """Evaluate every visible mesh, in the stage's order."""
    stage, cache = Usd.Stage.Open(path), UsdSkel.Cache()
    proxies = Usd.TraverseInstanceProxies()
    prims = list(stage.Traverse(proxies))
    for prim in prims:
        if prim.IsA(UsdSkel.Root):
            cache.Populate(UsdSkel.Root(prim), proxies)
    meshes = [
        prim
        for prim in prims
        if prim.IsA(UsdGeom.PointBased)
        and UsdGeom.Imageable(prim).ComputeVisibility() != "invisible"
    ]
    times = range(int(first), int(first) + int(count))
    frames = np.array([np.vstack([world_points(cache, m, t) for m in meshes]) for t in times])
    if UsdGeom.GetStageUpAxis(stage) == "Z":
        frames = frames[..., [0, 2, 1]] * [1, 1, -1]
    np.save(out, np.ascontiguousarray(frames * UsdGeom.GetStageMetersPerUnit(stage), np.float32))


def convert(path: str, out: str) -> None:
    """Write the file with Pixar's own writers."""
    is_package = out.endswith(".usdz")
    layer = Sdf.Layer.FindOrOpen(path)
    if not (UsdUtils.CreateNewUsdzPackage(path, out) if is_package else layer.Export(out)):
        sys.exit(f"{out} was not written")


def main(words: list[str]) -> None:
    """Run the steps."""
    steps: dict[str, tuple[Callable[..., None], int]] = {
        "validate": (validate, 1),
        "play": (play, 4),
        "convert": (convert, 2),
    }
    while words:
        step, count = steps[words[0]]
        step(*words[1 : 1 + count])
        words = words[1 + count :]


if __name__ == "__main__":
    main(sys.argv[1:])
