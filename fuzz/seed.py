"""Makes a starting corpus for each fuzz target, in corpus/ beside this script.

    python fuzz/seed.py target/release/mimique [FOLDER...]

The seeds are the repository's fixtures, what that binary writes, and a few files made here.
Small files of any known format in each FOLDER are added too.
"""

import gzip
import json
import math
import struct
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

HERE = Path(__file__).resolve().parent
LARGEST = 48_000

BY_EXTENSION = {
    "mesh": "obj ply stl tfx",
    "take": "pc2 mdd npy trc c3d ply",
    "gltf": "gltf glb vrm vrma",
    "clip": "csv anim",
    "camera": "nii gz yml",
    "audio": "wav sph flac ogg opus mp3 aiff",
    "dialogue": "txt textgrid",
    "alembic": "abc",
    "fbx": "fbx",
    "usd": "usda usdc usdz",
    "live": "packet mqpack",
}

# For JSON and TOML, the crate or the name tells the target.
BY_PLACE = {
    "setup": "formats/tests/fixtures/setup/v1.toml formats/tests/fixtures/look/*.toml "
    "landmarks/tests/fixtures/* jobs/tests/fixtures/fit*",
    "clip": "formats/tests/fixtures/clip* formats/tests/fixtures/name-map*",
    "camera": "formats/tests/fixtures/stereo*",
    "design": "stimuli/tests/fixtures/*.* muscle/tests/fixtures/*.toml acting/data/*.toml "
    "acting/data/emotions/[hn]* acting/tests/fixtures/**/*.toml",
    "dialogue": "words/tests/fixtures/*",
}

COMMANDS = """
convert clip.csv -o clip.json
convert clip.csv --format audio2face -o audio2face.json
convert clip.csv --format live-link -o link.csv
convert clip.csv --format maya -o maya.anim
convert clip.csv --format unity -o unity.anim
convert clip.csv --rig rig -o clip.vrma
convert rig/neutral.obj -o mesh.ply
bake rig clip.csv -o take.pc2
bake rig clip.csv -o take.mdd
bake rig clip.csv -o take.npy
bake rig clip.csv -o take.abc
convert take.trc -o take.c3d
speak --text Hello --no-voice -o line.TextGrid
speak --text Hello --no-voice --rig rig -o line.json
pack rig clip.csv -o head.mqpack
"""
SCENES = "gltf glb fbx usda usdz"

SETUP = """
[joints.jaw]
pivot = [0, 2, 0]
skin = "0-3"
drives = { from = "jawOpen", rotate = [30, 0, 0] }
[inbetweens]
jawOpen = { jawHalf = 0.5 }
[anatomy]
lips = { pairs = [[4, 1]] }
[fur.coat]
mask = "0-8"
guides = 2
points = 2
"""

TEXTS = {
    "clip.csv": "time,jawOpen,eyeBlinkLeft,head_qx,head_qy,head_qz,head_qw\n"
    "0,0,1,0,0,0,1\n0.1,0.5,0,0,0.6,0,0.8\n0.2,1,0.25,0,0,0,1\n",
    "map.csv": "curve;control;weight\ngape;jawOpen;0,5\n",
    "poses.csv": "pose,frame\nrest,0\ngape,30\n",
    "take.trc": "PathFileType\t4\nDataRate\tNumFrames\tNumMarkers\tUnits\n30\t2\t2\tmm\n"
    "Frame#\tTime\tchin\t\t\tnose\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n"
    "1\t0\t1\t2\t3\t4\t150\t6\n2\t0.033\t1.5\t2\t3\t\t\t\n",
    "painted.obj": "mtllib head.obj\nv 0 0 0 1 0 0\nv 20 0 0\nv 0 20 0\nvt 0 1\no head\ng a b\n"
    "usemtl skin\nf 1/1 2/1 \\\n-1/1\nnewmtl skin\nKd 1 0.5 0\nNs 20\nd 0.5\n"
    "map_Kd -s 2 2 -clamp on a.png\nmap_Bump -bm 2 b.png\nmap_d c.png\n",
    "curves.obj": "v 0 0 0\nv 1 0 0 2\nv 1 1 0\nl 1 2\nl 2 3\ncstype rat bspline\ndeg 2\n"
    "curv 0 1 1 2 3\nparm u 0 0 0 1 1 1\nend\ncstype bezier\ncurv 0 1 1 2 3\nparm u 0 1\nend\n",
    "text.ply": "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nproperty uchar intensity\nelement face 1\n"
    "property list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n"
    "0 0 0 9\n20 0 0 8\n0 20 0 7\n3 0 1 2 6 0 0 1 0 0 1\n",
    "text.stl": "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 200 0 0\n"
    "vertex 0 200 0\nendloop\nendfacet\nendsolid a\n",
    "yaml.yml": "%YAML:1.0\nimage_size: [64, 48]\nM1: !!opencv-matrix\n  rows: 3\n  cols: 3\n"
    "  data: [50, 0, 32, 0, 50, 24, 0, 0, 1]\nD1: [0.1, 0, 0, 0, 0]\n"
    "M2: [[50, 0, 32], [0, 50, 24], [0, 0, 1]]\nD2: []\nR: [0, 0.1, 0]\nT: [-65, 0, 0]\n",
    "xml.yml": "<opencv_storage><M1><rows>3</rows><cols>3</cols><data>50 0 32 0 50 24 0 0 1</data>"
    "</M1><M2>50 0 32 0 50 24 0 0 1</M2><D1>0 0 0 0</D1><D2>0 0 0 0</D2><R>0 0 0</R>"
    "<T><_>-65</_><_>0</_><_>0</_></T></opencv_storage>",
    "line.txt": '(sighs) Dr. Ng paid $1,203.50 on 3/4/1999 at 5:30 pm, <angry intensity="0.5">'
    "the 21st time</angry>! &lt;3 <pause/> -4 km, 1/2, 50%, Henry VIII & a@b.c?",
    "script.txt": "Act 1\nid;audio;text;emotion;intensity;seed;locked;language\n"
    'a/b;vo\\a.wav;"Hi; ""you""";sad;0,5;3.0;yes;de.toml\n',
    "lexicon.txt": "tomato T AH0 M EY1 T OW0\ntomato(2) T AH M AA T OW\nSmith /smit/\n",
}

SEEDS = {
    "setup": [
        SETUP,
        '{"3": 0.5, "4": 1}',
        "[1, 2, 3]",
        '{"a": 1, "b": [2, 0.5, 0.25], "c": {"position": [10, 10, 0]}}',
    ],
    "design": [
        "[screen]\npixels = 96\nwidth_cm = 48\ndistance_cm = 57\n[factors]\nhead_yaw = [0, 9]\n"
    ],
}


def write_rig(folder: Path) -> None:
    folder.mkdir()
    for lifted, name in enumerate(["jawOpen", "jawHalf", "eyeBlinkLeft", "neutral"]):
        lines = ["mtllib head.mtl"]
        for vertex in range(9):
            x, y = vertex % 3, vertex // 3
            z = int(name != "neutral" and vertex == 3 * lifted + 1)
            lines += [f"v {10 * x} {10 * y} {z}", f"vt {x / 2} {y / 2}"]
        lines.append("usemtl skin")
        for corner in (1, 2, 4, 5):
            corners = (corner + step for step in (0, 1, 4, 3))
            lines.append("f " + " ".join(f"{each}/{each}" for each in corners))
        (folder / f"{name}.obj").write_text("\n".join(lines) + "\n")
    (folder / "head.mtl").write_text("newmtl skin\nKd 1 0.5 0.4\n")
    (folder / "setup.toml").write_text(SETUP)


def osc(address: str, *values: str | float) -> bytes:
    def padded(text: str) -> bytes:
        return text.encode() + bytes(4 - len(text.encode()) % 4)

    tags = ["s" if isinstance(v, str) else "i" if isinstance(v, int) else "f" for v in values]
    parts = zip(tags, values, strict=True)
    body = b"".join(padded(v) if isinstance(v, str) else struct.pack(f">{t}", v) for t, v in parts)
    return padded(address) + padded("," + "".join(tags)) + body


def binaries() -> dict[str, bytes]:
    volume = bytearray(352)
    struct.pack_into("<i", volume, 0, 348)
    struct.pack_into("<8h", volume, 40, 3, 2, 2, 2, 1, 1, 1, 1)
    struct.pack_into("<3h9f", volume, 70, 4, 16, 0, *[1] * 8, 352)
    struct.pack_into("<h", volume, 252, 1)
    volume[344:347] = b"n+1"
    volume += struct.pack("<8h", *range(8))
    sphere = (
        "NIST_1A\n   256\nsample_rate -i 16000\nsample_count -i 8\nchannel_count -i 1\n"
        "sample_n_bytes -i 2\nsample_byte_format -s2 01\nend_head\n"
    )
    messages = [
        osc("/VMC/Ext/T", 1.5),
        osc("/VMC/Ext/Blend/Val", "jawOpen", 0.5),
        osc("/VMC/Ext/Bone/Pos", "Head", 0.0, 0.1, 0.0, 0.0, 0.6, 0.0, 0.8),
        osc("/VMC/Ext/Blend/Apply"),
    ]
    bundle = b"".join(struct.pack(">i", len(message)) + message for message in messages)
    phone = b"\x06" + struct.pack(">i36si2s", 36, b"0" * 36, 2, b"me")
    return {
        "volume.nii": bytes(volume),
        "volume.gz": gzip.compress(volume, mtime=0),
        "binary.stl": bytes(80) + struct.pack("<I12fH", 1, 0, 0, 1, 0, 0, 0, 99, 0, 0, 0, 99, 0, 0),
        "guides.tfx": struct.pack("<f3I144x8f", 4, 1, 2, 160, 0, 0, 0, 1, 0, 1, 0, 1),
        "line.sph": sphere.ljust(256).encode() + struct.pack("<8h", *range(8)),
        "vmc.packet": b"#bundle\0" + bytes(8) + bundle,
        "phone.packet": phone + struct.pack(">ifiiB61f", 100, 0.5, 60, 1, 61, *[0.25] * 61),
    }


def write_sounds(folder: Path) -> None:
    for channels, rate in [(1, 16000), (2, 44100)]:
        with wave.open(str(folder / f"{rate}.wav"), "wb") as sound:
            sound.setparams((channels, 2, rate, 0, "NONE", ""))
            sound.writeframes(struct.pack("<600h", *(int(9e3 * math.sin(n)) for n in range(600))))
    kinds = ["a.flac", "a.ogg", "a.opus", "a.mp3", "a.aiff", "-c:a adpcm_ms adpcm.wav"]
    for kind in [*kinds, "-c:a pcm_f32le -rf64 always float.wav"]:
        run(["ffmpeg", "-v", "error", "-i", "16000.wav", *kind.split()], folder)


def run(command: list[str], folder: Path) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        print("no seed from", *command[1:], file=sys.stderr)


def add(target: str, name: str, content: bytes) -> None:
    if name.endswith(".gltf"):
        content = json.dumps(json.loads(content), separators=(",", ":")).encode()
    folder = HERE / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


def add_by_extension(folder: Path) -> None:
    for file in sorted(folder.rglob("*.*")):
        for target, extensions in BY_EXTENSION.items():
            if file.suffix[1:].lower() in extensions.split() and file.stat().st_size < LARGEST:
                add(target, file.name, file.read_bytes())


def main(mimique: str, *folders: str) -> None:
    crates = HERE.parent / "crates"
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        write_rig(made / "rig")
        write_sounds(made)
        for name, content in ({n: text.encode() for n, text in TEXTS.items()} | binaries()).items():
            (made / name).write_bytes(content)
        scenes = [f"convert clip.csv --rig rig -o head.{kind}" for kind in SCENES.split()]
        fixtures = crates.glob("mimique-formats/tests/fixtures/gltf/*.glb")
        for line in COMMANDS.strip().splitlines() + scenes:
            run([str(Path(mimique).resolve()), *line.split()], made)
        # As text, a file's numbers can change their length.
        for file in fixtures:
            run(
                [str(Path(mimique).resolve()), "convert", str(file), "-o", f"{file.stem}.gltf"],
                made,
            )
        for file in made.glob("*.json"):
            add("clip", file.name, file.read_bytes())
        for folder in [made, *crates.glob("*/tests/fixtures"), *map(Path, folders)]:
            add_by_extension(folder)
    for target, patterns in BY_PLACE.items():
        for pattern in patterns.split():
            for number, file in enumerate(crates.glob(f"mimique-{pattern}")):
                add(target, f"{number}-{file.parent.name}-{file.name}", file.read_bytes())
    for target, texts in SEEDS.items():
        for number, text in enumerate(texts):
            add(target, f"seed-{number}", text.encode())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
