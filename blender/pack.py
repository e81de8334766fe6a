"""Packs the add-on and Mimique's wheels as one file that Blender 4.2 or later installs.

pip wheel --no-deps . --wheel-dir dist
python blender/pack.py dist/mimique-*.whl -o dist/mimique-blender.zip
"""

import argparse
import json
import re
import sys
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "mimique_blender"
MANIFEST = "blender_manifest.toml"
# A pattern for the end of a wheel's name, and what Blender calls that platform.
PLATFORMS = {
    "linux.*x86_64": "linux-x64",
    "linux.*aarch64": "linux-arm64",
    "macosx.*(x86_64|universal2)": "macos-x64",
    "macosx.*(arm64|universal2)": "macos-arm64",
    "win_amd64": "windows-x64",
    "win_arm64": "windows-arm64",
}


def manifest(wheels: list[Path]) -> str:
    """The add-on's manifest, with the wheels' version, names and platforms."""
    versions, platforms = set(), set()
    for wheel in wheels:
        name = re.fullmatch(r"mimique-([\d.]+)-cp\d+-abi3-(.+)\.whl", wheel.name)
        own = {to for pattern, to in PLATFORMS.items() if name and re.search(pattern, name[2])}
        if not (name and own and zipfile.is_zipfile(wheel)):
            sys.exit(f"{wheel}: this is no wheel of Mimique; make one with `pip wheel --no-deps .`")
        versions.add(name[1])
        platforms |= own
    if len(versions) > 1:
        sys.exit(f"the wheels have the versions {', '.join(sorted(versions))}; give those of one")
    lines = (
        f"version = {json.dumps(versions.pop())}\n"
        f"platforms = {json.dumps(sorted(platforms))}\n"
        f"wheels = {json.dumps([f'./wheels/{wheel.name}' for wheel in wheels])}"
    )
    return re.sub(r"(?m)^version = .*$", lines, (SOURCE / MANIFEST).read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description="Packs the Blender add-on with Mimique's wheels.")
    parser.add_argument("wheels", nargs="+", type=Path, help="a wheel for each platform")
    parser.add_argument("-o", "--output", type=Path, default="mimique-blender.zip")
    arguments = parser.parse_args()
    text, output = manifest(arguments.wheels), arguments.output
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.partial")
    with zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(MANIFEST, text)
        for source in sorted(SOURCE.glob("*.py")):
            archive.write(source, source.name)
        for wheel in arguments.wheels:
            archive.write(wheel, f"wheels/{wheel.name}")
    partial.replace(output)
    print(output)


if __name__ == "__main__":
    main()
