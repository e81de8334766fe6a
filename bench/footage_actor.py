"""The look of the synthetic actor: the ICT head with painted skin, and eyes that refract.

Lengths are the ICT rig's centimetres.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from rigs import Floats, Rig

Indices = NDArray[np.int64]

SKIN, MOUTH, TEETH, LASHES = (0, 14062), (14062, 17039), (17039, 21451), (25351, 26719)
FACE = 6700
MOUTH_SOCKET = range(11248, 13294)
SCLERAS = (range(21451, 22221), range(23021, 23791))
SKIN_TEXELS, SKIN_TILE = 2048, 20.48
SEGMENTS = 96


@dataclass(frozen=True)
class Part:
    points: Floats
    """Frames by vertices by 3."""
    triangles: Indices
    uvs: Floats
    """For each corner."""
    paint: Floats
    """Each vertex's albedo, hairiness and clearness."""
    map: Floats | Path
    """Albedo in red, and hairs in green."""
    look: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Eye:
    """An eye that is neither the rig's, nor the one that Mimique assumes."""

    centre: tuple[float, float, float]
    radius: float
    limbus: tuple[float, float]
    """Half its width and half its height."""
    cornea: float
    """The radius at the apex."""
    asphericity: float
    index: float
    chamber: float
    """From the apex to the pupil."""
    pupil: tuple[float, float]
    """The pupil's place on the iris."""
    albedo: float

    def height(self, across: Floats) -> Floats:
        """The front surface along the axis, at distances from it."""

        def sag(r: Floats) -> Floats:
            root = np.sqrt(np.maximum(1 - (1 + self.asphericity) * (r / self.cornea) ** 2, 0))
            return np.asarray(r * r / (self.cornea * (1 + root)))

        rim = np.array(self.limbus[0])
        cornea = np.sqrt(self.radius**2 - rim**2) + sag(rim) - sag(across)
        sclera = np.sqrt(np.maximum(self.radius**2 - across**2, 0))
        return np.asarray(np.logaddexp(cornea / 0.008, sclera / 0.008) * 0.008)


def read_obj(path: Path) -> tuple[Indices, Floats]:
    """The triangles of the polygons as fans, and the UVs of their corners."""
    lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
    uvs = np.array([line[1:3] for line in lines if line[0] == "vt"], dtype=float)
    faces = [[c.split("/")[:2] for c in line[1:]] for line in lines if line[0] == "f"]
    fans = [[f[0], f[i], f[i + 1]] for f in faces for i in range(1, len(f) - 1)]
    corners = np.array(fans).astype(np.int64) - 1
    return corners[..., 0], uvs[corners[..., 1]]


def ramp(values: Floats, start: float, end: float) -> Floats:
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def noise(rng: np.random.Generator, size: int, blur: tuple[float, float]) -> Floats:
    """A tile with a standard deviation of one."""
    down, along = np.meshgrid(np.fft.fftfreq(size), np.fft.rfftfreq(size), indexing="ij")
    passed = np.exp(-2 * np.pi**2 * ((down * blur[0]) ** 2 + (along * blur[1]) ** 2))
    tile = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(size, size))) * passed)
    return np.asarray(tile / tile.std())


def skin_map(rng: np.random.Generator) -> Floats:
    """Mottling, pores and freckles, with hairs for the brows. A texel is 0.1 mm."""

    def spots(count: int, blur: float) -> Floats:
        peaks = np.zeros((SKIN_TEXELS, SKIN_TEXELS))
        peaks[*rng.integers(SKIN_TEXELS, size=(2, count))] = rng.uniform(0.3, 1, count)
        return np.asarray(gaussian_filter(peaks, blur, mode="wrap") * 2 * np.pi * blur**2)

    mottle = sum(0.028 * noise(rng, SKIN_TEXELS, (blur, blur)) for blur in (3, 9, 40))
    skin = 0.8 * np.exp(mottle - 0.3 * spots(45_000, 1.5) - 0.35 * spots(900, 5))
    hairs = ramp(noise(rng, SKIN_TEXELS, (1.2, 14)), -0.9, 0.5)
    return np.dstack([skin, hairs, 0 * skin])


def skin_paint(rest: Floats, marks: Floats) -> Floats:
    """Darker lips, and brows, from the 68 landmarks."""

    def line(order: list[int]) -> Floats:
        steps = np.linspace(0, len(order) - 1, 200)
        return np.column_stack([np.interp(steps, range(len(order)), c) for c in marks[order].T])

    upper, lower = line([*range(48, 55)]), line([48, 59, 58, 57, 56, 55, 54])
    x, y, z = rest.T
    inside = np.minimum(np.interp(x, *upper.T[:2]) - y, y - np.interp(x, *lower.T[:2]))
    lips = ramp(inside, -0.08, 0.08) * (np.abs(x) < upper[-1, 0]) * (z > 8)
    brows = KDTree(np.vstack([line([*range(17, 22)]), line([*range(22, 27)])])).query(rest)[0]
    return np.column_stack([0.62 - 0.24 * lips, 0.85 * ramp(np.asarray(brows), 0.6, 0.2), 0 * x])


def head(rig: Rig, folder: Path, points: Floats, rng: np.random.Generator) -> list[Part]:
    """Skin, mouth, teeth and lashes. `folder` is the ICT kit."""
    triangles, uvs = read_obj(folder / "rig/generic_neutral_mesh.obj")
    marks = json.loads((folder / "vertex_indices.json").read_text())["idx_to_landmark_verts"]
    face = triangles.max(axis=1) < FACE
    lengths = [
        np.linalg.norm(a[face, 0] - a[face, 1], axis=1) for a in (rig.neutral[triangles], uvs)
    ]
    uvs = uvs * np.median(lengths[0] / lengths[1]) / SKIN_TILE
    skin, plain = skin_map(rng), np.tile([1.0, 0, 0], (len(rig.neutral), 1))
    lashes = np.dstack(
        [np.ones((1, 2048)), ramp(noise(rng, 2048, (0, 2))[:1], 0.7, 1.0)[..., None]]
    )
    lashes = np.dstack([lashes, 0 * lashes[..., 0]]).repeat(2, axis=0)

    def part(span: tuple[int, int], paint: Floats, uv: Floats, map: Floats, **look: object) -> Part:
        kept = (span[0] <= triangles[:, 0]) & (triangles[:, 0] < span[1])
        own = slice(*span)
        return Part(points[:, own], triangles[kept] - span[0], uv[kept], paint[own], map, look)

    paint = skin_paint(rig.neutral, rig.neutral[marks])
    paint[MOUTH_SOCKET] = [0.3, 0, 0]
    frontal = rig.neutral[triangles][..., :2] / 5
    return [
        part(SKIN, paint, uvs, skin, roughness=0.45, specular=0.35),
        part(MOUTH, 0.3 * plain, frontal / 4, skin, roughness=0.3, specular=0.4),
        part(TEETH, 0.8 * plain, frontal / 40, skin, roughness=0.25, specular=0.5),
        part(LASHES, 0.03 * plain, frontal, lashes, roughness=0.6, specular=0.1, cards=True),
    ]


def lathe(rings: int) -> tuple[Floats, Indices]:
    """The directions of the spokes, and triangles that join rings from the front outwards."""
    angles = np.arange(SEGMENTS) * 2 * np.pi / SEGMENTS
    grid = np.arange(rings * SEGMENTS).reshape(rings, SEGMENTS)
    a, b = grid[:-1].ravel(), grid[1:].ravel()
    c, d = np.roll(grid, -1, axis=1)[1:].ravel(), np.roll(grid, -1, axis=1)[:-1].ravel()
    triangles = np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    return np.column_stack([np.cos(angles), np.sin(angles)]), triangles


def eye(shape: Eye, turns: Rotation, pupils: Floats, rng: np.random.Generator) -> list[Part]:
    """The globe and the iris, for a rotation and a pupil's radius in each frame."""

    def posed(points: Floats) -> Floats:
        return np.asarray(points @ turns.as_matrix().transpose(0, 2, 1) + shape.centre)

    behind = np.linspace(np.arcsin(0.8 / shape.radius), 2.2, 40)[1:]
    front = np.linspace(1e-4, 0.8, 81)
    across = np.concatenate([front, shape.radius * np.sin(behind)])
    along = np.concatenate([shape.height(front), shape.radius * np.cos(behind)])
    spokes, triangles = lathe(len(across))
    globe = np.column_stack([np.kron(across[:, None], spokes), along.repeat(SEGMENTS)])
    clear = ramp(np.linalg.norm(globe[:, :2] / shape.limbus, axis=1), 1.06, 0.94)
    veins = np.exp(-((noise(rng, 512, (7, 14)) / 0.07) ** 2)) * ramp(
        noise(rng, 512, (30, 30)), 0, 1
    )
    white = np.dstack([0.9 - 0.2 * veins + 0.015 * noise(rng, 512, (12, 12)), 0 * veins, 0 * veins])
    paint = np.column_stack([0.75 + 0 * clear, 0 * clear, clear * (globe[:, 2] > 0)])
    wet: dict[str, object] = {"roughness": 0.15, "specular": 0.3, "index": shape.index}
    outer = Part(posed(globe), triangles, globe[triangles][..., :2] / 3, paint, white, wet)

    # The first two rings are the black behind the pupil. The iris slopes back from its margin.
    shares = np.concatenate([[0, 0], np.linspace(0, 1, 25)])
    spokes, triangles = lathe(len(shares))
    level = shape.height(np.array(0.0)) - shape.chamber
    root = np.sqrt(shape.radius**2 - (level - 0.04) ** 2) - 0.01
    irises = []
    for pupil in pupils:
        margin = pupil * spokes + shape.pupil
        flat = np.array([(1 - share) * margin + share * root * spokes for share in shares])
        flat[0], depths = shape.pupil, level - 0.04 * shares - 0.005 * (np.arange(len(shares)) < 2)
        irises.append(np.column_stack([flat.reshape(-1, 2), depths.repeat(SEGMENTS)]))
    reach = np.linalg.norm(irises[0][:, :2] / shape.limbus, axis=1)
    albedo = 2 * shape.albedo * (1 - 0.65 * ramp(reach, 0.78, 0.95))
    albedo[: 2 * SEGMENTS] = 0.004
    angles = np.tile(np.arange(SEGMENTS) / SEGMENTS, len(shares))[triangles]
    angles += angles < angles.max(axis=1, keepdims=True) - 0.5
    fibres = 0.5 * np.exp(0.22 * noise(rng, 512, (60, 1.5)) + 0.2 * noise(rng, 512, (25, 7)))
    iris = Part(
        posed(np.array(irises)),
        triangles,
        np.dstack([angles, shares.repeat(SEGMENTS)[triangles]]),
        np.column_stack([albedo, 0 * albedo, 0 * albedo]),
        np.dstack([fibres, 0 * fibres, 0 * fibres]),
        {"roughness": 1.0, "specular": 0.0},
    )
    return [outer, iris]


def onto_globe(points: Floats, shape: Eye, turns: Rotation) -> Floats:
    """Moves the rig's sclera along its radii onto the eye that is drawn, in each frame."""
    rays = points - shape.centre
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    cosines = (rays * turns.apply([0, 0, 1])[:, None]).sum(axis=2)
    across = np.linspace(0.8, 0, 81)
    reach = np.hypot(across, shape.height(across))
    radii = np.interp(cosines, shape.height(across) / reach, reach, left=shape.radius)
    return np.asarray(shape.centre + rays * radii[..., None])
