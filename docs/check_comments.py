#!/usr/bin/env python3
"""Fails if anything public in Doxygen's XML output has no comment, and lists each such thing."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

TYPE_KINDS = {"class", "struct", "union", "concept"}


class Gap(NamedTuple):
    file: str
    line: int
    name: str


def has_comment(element: Element) -> bool:
    parts = element.findall("briefdescription") + element.findall("detaileddescription")
    return any("".join(part.itertext()).strip() for part in parts)


def needs_comment(member: Element) -> bool:
    """Exempts friend classes, destructors, and functions that are defaulted or deleted."""
    signature = member.findtext("argsstring", "").replace(" ", "")
    if member.get("prot") == "private" or signature.endswith(("=default", "=delete")):
        return False
    is_friend_class = member.get("kind") == "friend" and not signature
    return not is_friend_class and not member.findtext("name", "").startswith("~")


def gap_at(element: Element, name: str) -> Gap:
    location = element.find("location")
    assert location is not None
    return Gap(location.attrib["file"], int(location.attrib["line"]), name)


def gaps_in(compound: Element) -> Iterator[Gap]:
    if compound.get("prot") == "private":
        return
    if compound.get("kind") in TYPE_KINDS and not has_comment(compound):
        yield gap_at(compound, compound.findtext("compoundname", ""))
    for member in filter(needs_comment, compound.iter("memberdef")):
        name = member.findtext("name", "")
        is_unnamed_enum = name.startswith("@")
        if not has_comment(member) and not is_unnamed_enum:
            yield gap_at(member, name)
        for enumerator in member.iter("enumvalue"):
            if not has_comment(enumerator):
                yield gap_at(member, f"{name}::{enumerator.findtext('name')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of Doxygen's XML files")
    compounds = [compound for file in parser.parse_args().folder.glob("*.xml")
                 for compound in ElementTree.parse(file).iter("compounddef")]
    if not compounds:
        sys.exit("The folder holds no output of Doxygen's.")
    gaps = sorted({gap for compound in compounds for gap in gaps_in(compound)})
    for gap in gaps:
        print(f"include/{gap.file}:{gap.line}: {gap.name} has no comment", file=sys.stderr)
    if gaps:
        sys.exit(f"{len(gaps)} public names have no comment.")


if __name__ == "__main__":
    main()
