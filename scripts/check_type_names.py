#!/usr/bin/env python3
"""Checks that no two sources define a type of the same name in the same namespace.

Neither the compiler nor the linker reports that, and the linker may then give one type the other's
destructor or template instances.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from check_layers import TOP_FOLDERS

# The sources are formatted, so these start their lines.
OPENING = re.compile(r"namespace ?([\w:]*) \{")
CLOSING = re.compile(r"\}  // namespace")
DEFINITION = re.compile(r"(?:struct|class|union|enum|enum class) (\w+)(?: final)?(?: :[^;]*)? \{")


def types_in(source: str) -> Iterator[str]:
    """Yields the full name of each type that is defined outside an unnamed namespace."""
    namespaces: list[str] = []
    for line in source.splitlines():
        if opening := OPENING.match(line):
            namespaces.append(opening[1])
        elif CLOSING.match(line):
            namespaces.pop()
        elif (definition := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, definition[1]])


def clashes(sources: dict[str, str]) -> list[str]:
    """Takes each source's text by its path."""
    homes = defaultdict(list)
    for path, text in sources.items():
        for name in set(types_in(text)):
            homes[name].append(path)
    return [
        f"{name} is defined in {' and in '.join(paths)}"
        for name, paths in sorted(homes.items())
        if len(paths) > 1
    ]


def main() -> int:
    root = Path(__file__).resolve().parents[1]
    sources = {
        str(path.relative_to(root)): path.read_text(encoding="utf-8")
        for folder in [*TOP_FOLDERS, "tests"]
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in (".cc", ".h")
    }
    found = clashes(sources)
    print("\n".join(found) or "Each type has a name of its own.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
