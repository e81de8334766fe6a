"""Checks JSON and TOML files against the schemas in schemas/.

    python tools/check_schemas.py setup head.toml clip take.json

The arguments are pairs of a schema's name and a file. It prints a line for each pair, and exits
with 1 if any file is wrong. It needs `pip install jsonschema`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import tomllib
from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.jsonschema import DRAFT7

SCHEMAS = Path(__file__).resolve().parent.parent / "schemas"


def load(path: Path) -> Any:
    text = path.read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else json.loads(text)


def main(arguments: list[str]) -> int:
    if not arguments or len(arguments) % 2:
        print(__doc__, file=sys.stderr)
        return 2
    schemas = {path.name: load(path) for path in SCHEMAS.glob("*.schema.json")}
    registry: Registry[Any] = Registry()
    for name, schema in schemas.items():
        Draft7Validator.check_schema(schema)
        registry = registry.with_resource(name, DRAFT7.create_resource(schema))
    status = 0
    for name, file in zip(arguments[::2], arguments[1::2], strict=True):
        validator = Draft7Validator(schemas[f"{name}.schema.json"], registry=registry)
        error = best_match(validator.iter_errors(load(Path(file))))
        if error is None:
            print(f"ok {file}")
        else:
            print(f"wrong {file}: {error.json_path}: {error.message[:200]}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
