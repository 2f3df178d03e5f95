#!/usr/bin/env python3
"""Prints the licences and notices of everything that goes into the binary."""

import json
import re
import subprocess
import sys
import textwrap
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICES = ROOT / "scripts/notices"
APACHE = (ROOT / "LICENSE").read_text(encoding="utf-8")
NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
NOT_COMPILED_IN = {"benches", "examples", "node_modules", "tests"}
WIDTH = 100


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    licence: str
    authors: list[str]
    folder: Path


def output(command: str) -> str:
    return subprocess.check_output(command.split(), cwd=ROOT, encoding="utf-8").strip()


def crates() -> Iterator[Crate]:
    # The metadata alone also lists optional dependencies that no feature turns on.
    # Build scripts' dependencies count, since one of them brings Swagger UI.
    tree = output("cargo tree --locked --package changegraph --edges no-dev --prefix none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    host = output("rustc --print host-tuple")
    metadata = output(f"cargo metadata --locked --format-version 1 --filter-platform {host}")
    for it in json.loads(metadata)["packages"]:
        if it["source"] and (it["name"], f"v{it['version']}") in used:
            folder = Path(it["manifest_path"]).parent
            yield Crate(it["name"], it["version"], it["license"] or "", it["authors"], folder)


def is_notice(path: Path) -> bool:
    """Crates keep them in subfolders too, beside the C code and the tables that they vendor."""
    named = any(NOTICE_NAME.match(part) for part in path.parts)
    return named and path.suffix != ".rs" and NOT_COMPILED_IN.isdisjoint(path.parts)


def texts(crate: Crate) -> list[str]:
    paths = sorted(it for it in crate.folder.rglob("*") if it.is_file())
    notices = [it for it in paths if is_notice(it.relative_to(crate.folder))]
    if notices:
        return [it.read_text(encoding="utf-8", errors="replace") for it in notices]
    choices = re.split(" OR |/", crate.licence)
    if "Apache-2.0" in choices:
        return [APACHE]
    if "MIT" in choices:
        holders = ", ".join(crate.authors) or f"the authors of {crate.name}"
        return [f"Copyright (c) {holders}\n\n{(NOTICES / 'MIT.txt').read_text(encoding='utf-8')}"]
    sys.exit(f"{crate.name} comes with no text for its licence, {crate.licence!r}")


def swagger_ui(vendoring: Crate) -> Iterator[tuple[str, str]]:
    (path,) = vendoring.folder.glob("res/*.zip")
    name = f"swagger-ui-{path.stem.removeprefix('v')}"
    with zipfile.ZipFile(path) as archive:
        for file in ("LICENSE", "NOTICE"):
            yield name, archive.read(f"{name}/{file}").decode()
    # The crate leaves out the notices of the libraries in Swagger UI's bundle.
    bundled = NOTICES / f"{name}.txt"
    if not bundled.exists():
        sys.exit(f"Copy swagger-ui-bundle.js.LICENSE.txt from npm's swagger-ui-dist to {bundled}")
    yield f"the libraries in {name}", bundled.read_text(encoding="utf-8")


def notices() -> Iterator[tuple[str, str]]:
    yield "Rust's standard library", APACHE
    for crate in crates():
        for text in texts(crate):
            yield f"{crate.name}@{crate.version}", text
        if crate.name == "utoipa-swagger-ui-vendored":
            yield from swagger_ui(crate)


def main() -> None:
    users: dict[str, set[str]] = defaultdict(set)
    for user, text in notices():
        users[text.strip("\n")].add(user)
    sections = ["The changegraph binary is built from the software named below, under these terms."]
    for text, names in users.items():
        heading = textwrap.fill(", ".join(sorted(names)), WIDTH, break_on_hyphens=False)
        sections.append(f"{'=' * WIDTH}\n{heading}\n{'-' * WIDTH}\n{text}")
    sys.stdout.buffer.write(("\n\n".join(sections) + "\n").encode())


if __name__ == "__main__":
    main()
