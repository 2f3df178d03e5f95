#!/usr/bin/env python3
"""Measures `changegraph detect-changes` beside `codegraph init`, on copies of a clone.

    scripts/bench-detect-changes.py --changegraph PATH --codegraph PATH CLONES/umami

The default edit is to `json()` in umami. The clone itself is left as it is. Needs Linux.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

SOURCE_SUFFIXES = {".ts", ".tsx", ".js", ".jsx"}
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "CODEGRAPH_NO_DAEMON": "1",
    "CODEGRAPH_NO_DOWNLOAD": "1",
}


@dataclass(frozen=True)
class Run:
    """CPU time includes every child process; memory is that of the largest."""

    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    output: bytes


def measure(command: list[str], folder: Path, variables: dict[str, str]) -> Run:
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        child = subprocess.Popen(
            command, cwd=folder, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            raise SystemExit(f"{command[0]} ended with status {child.returncode}")
        output.seek(0)
        return Run(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, output.read())


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, "-C", str(folder), *arguments], check=True)


def make_repository(clone: Path, repository: Path, copies: int) -> list[Path]:
    """Commits the clone's files `copies` times over, and returns the root of each copy."""
    roots = [repository] if copies == 1 else [repository / f"copy{n}" for n in range(copies)]
    for root in roots:
        shutil.copytree(clone, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        # Equal blobs would be parsed only once.
        for file in root.rglob("*") if copies > 1 else []:
            if file.suffix in SOURCE_SUFFIXES and file.is_file() and not file.is_symlink():
                file.write_bytes(file.read_bytes() + f"\n// {root.name}\n".encode())
    # Git reads again any file that is not older than its index.
    time.sleep(1)
    git(repository, "init", "-q")
    git(repository, "add", "-f", ".")
    git(repository, "commit", "-qm", "Copy")
    git(repository, "gc", "-q")
    return roots


def edit(file: Path, old: str, new: str) -> None:
    text = file.read_text()
    if text.count(old) != 1:
        raise SystemExit(f"{file} must hold {old!r} exactly once")
    file.write_text(text.replace(old, new))


def detect(program: Path, repository: Path, cache: Path) -> Run:
    command = [str(program), "detect-changes", "--json"]
    return measure(command, repository, {"CHANGEGRAPH_CACHE_DIR": str(cache)})


def index(program: Path, repository: Path) -> Run:
    run = measure([str(program), "init"], repository, OFFLINE)
    shutil.rmtree(repository / ".codegraph")
    return run


def print_table(results: dict[str, list[Run]]) -> None:
    peer, *_ = results.values()
    peer_cpu = statistics.median(run.cpu_seconds for run in peer)
    print("| Run | CPU s | Share of codegraph's | Wall s | Peak MB | Processes |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, runs in results.items():
        cpu = statistics.median(run.cpu_seconds for run in runs)
        wall = statistics.median(run.wall_seconds for run in runs)
        peak = max(run.peak_megabytes for run in runs)
        flows = "" if runs is peer else json.loads(runs[0].output)["summary"]["affected_count"]
        share = f"1/{peer_cpu / cpu:.1f}"
        print(f"| {name} | {cpu:.3f} | {share} | {wall:.2f} | {peak:.0f} | {flows} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--changegraph", type=Path, required=True, help="a release build")
    parser.add_argument("--codegraph", type=Path, required=True)
    parser.add_argument("--file", default="src/lib/response.ts")
    parser.add_argument("--old", default="Response.json(data)")
    parser.add_argument("--new", default="Response.json({ ...data })")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    ours, peer = args.changegraph.absolute(), args.codegraph.absolute()

    with tempfile.TemporaryDirectory() as scratch:
        one, ten, cache = (Path(scratch, name) for name in ("one", "ten", "cache"))
        make_repository(args.clone, one, 1)
        copies = make_repository(args.clone, ten, 10)
        cases = [
            ("One copy", one, [one]),
            ("Ten copies, one edited", ten, copies[:1]),
            ("Ten copies, all edited", ten, copies),
        ]
        results: dict[str, list[Run]] = defaultdict(list)
        # The cases take turns, so that a busy moment weighs on all alike.
        for _ in range(args.rounds):
            results["`codegraph init`"].append(index(peer, one))
            for name, repository, edited in cases:
                for root in edited:
                    edit(root / args.file, args.old, args.new)
                shutil.rmtree(cache, ignore_errors=True)
                for state in ("cold", "warm"):
                    results[f"{name}, {state}"].append(detect(ours, repository, cache))
                git(repository, "checkout", "-q", ".")
    print_table(results)


if __name__ == "__main__":
    main()
