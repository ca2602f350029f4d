"""Writes _core.pyi from the built module. Usage: make_stub.py FOLDER_OF_THE_PACKAGE"""

import importlib
import inspect
import re
import sys
from pathlib import Path

from nanobind.stubgen import StubGen  # type: ignore[import-untyped]

HEADER = """from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, overload

"""

# A function that takes a record or its fields, with its decorator and its docstring.
TAKES_FIELDS = re.compile(
    r"^(?P<head>(?P<indent> *)(?:@staticmethod\n *)?def \w+\()(?P<before>[^\n]*?)"
    r"\*(?P<record>[A-Z]\w+), \*\*fields(?P<tail>\) -> [^\n]*:\n *\"\"\".*?\"\"\"\n)",
    re.MULTILINE | re.DOTALL,
)


def parameters_of(record: type) -> str:
    parts = []
    for parameter in inspect.signature(record).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        default = "" if parameter.default is parameter.empty else " = ..."
        parts.append(f"{parameter.name}: {parameter.annotation}{default}")
    return ", ".join(parts)


def main(folder: Path) -> None:
    sys.path.insert(0, str(folder.parent))
    package = importlib.import_module("accelsched")
    core = importlib.import_module("accelsched._core")

    def as_overloads(found: re.Match[str]) -> str:
        start = f"{found['indent']}@overload\n{found['head']}{found['before']}"
        fields = parameters_of(getattr(package, found["record"]))
        return f"{start}{fields}{found['tail']}\n{start}record: {found['record']}, /{found['tail']}"

    # The package has taken these classes for its own, and the generator would only import them.
    compiled = {name: value for name, value in vars(core).items() if isinstance(value, type)}
    for value in compiled.values():
        value.__module__ = core.__name__
    generator = StubGen(core)
    generator.put(core)
    stub = TAKES_FIELDS.sub(as_overloads, generator.output)

    used = set(re.findall(r"\b[A-Z]\w+", re.sub(r'""".*?"""', "", stub, flags=re.DOTALL)))
    names = sorted(used & set(vars(package)) - set(compiled))
    imports = f"from . import {', '.join(names)}\n\n__version__: str\n"
    (folder / "_core.pyi").write_text(HEADER + imports + stub, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
