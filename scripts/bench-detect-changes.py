#!/usr/bin/env python3
"""Measures `changegraph detect-changes` on umami beside `codegraph init`, and on Moby.

    scripts/bench-detect-changes.py --changegraph PATH --codegraph PATH CLONES

CLONES holds umami-software/umami and moby/moby, bare or not, and is left as it is. Each figure is
printed beside its target, and the status is 1 if one is missed. Needs Linux.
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
from operator import ge, le
from pathlib import Path

UMAMI = ("umami-software/umami", "c0ea3aefbee7a3429ee2f824b06dc4a9dbe0b7e1")
MOBY = ("moby/moby", "b985e2313a")
EDIT = ("src/lib/response.ts", "Response.json(data)", "Response.json({ ...data })")
PEER = "`codegraph init` on umami"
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


def check_out(clones: Path, name: str, commit: str, folder: Path) -> Path:
    git(clones, "clone", "-q", "--shared", "--no-checkout", name, str(folder))
    git(folder, "checkout", "-q", commit)
    refresh_index(folder)
    return folder


def refresh_index(repository: Path) -> None:
    """Git reads again any file that is not older than its index."""
    time.sleep(1)
    git(repository, "update-index", "-q", "--refresh", "--force-write-index")


def make_repository(clone: Path, repository: Path, copies: int) -> list[Path]:
    """Commits the clone's files `copies` times over, and returns the root of each copy."""
    roots = [repository] if copies == 1 else [repository / f"copy{n}" for n in range(copies)]
    for root in roots:
        shutil.copytree(clone, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        # Equal blobs would be parsed only once.
        for file in root.rglob("*") if copies > 1 else []:
            if file.suffix in SOURCE_SUFFIXES and file.is_file() and not file.is_symlink():
                file.write_bytes(file.read_bytes() + f"\n// {root.name}\n".encode())
    git(repository, "init", "-q")
    git(repository, "add", "-f", ".")
    git(repository, "commit", "-qm", "Copy")
    git(repository, "gc", "-q")
    refresh_index(repository)
    return roots


def edit(file: Path, old: str, new: str) -> None:
    text = file.read_text()
    if text.count(old) != 1:
        raise SystemExit(f"{file} must hold {old!r} exactly once")
    file.write_text(text.replace(old, new))


def detect_twice(program: Path, repository: Path, *options: str) -> dict[str, Run]:
    command = [str(program), "detect-changes", "--json", *options]
    with tempfile.TemporaryDirectory() as cache:
        variables = {"CHANGEGRAPH_CACHE_DIR": cache}
        cold, warm = (measure(command, repository, variables) for _ in range(2))
    if cold.output != warm.output:
        raise SystemExit(f"The cold and the warm report differ in {repository}")
    return {"cold": cold, "warm": warm}


def index(program: Path, repository: Path) -> Run:
    run = measure([str(program), "init"], repository, OFFLINE)
    shutil.rmtree(repository / ".codegraph")
    return run


def wall(runs: list[Run]) -> float:
    return statistics.median(run.wall_seconds for run in runs)


def peak(runs: list[Run]) -> float:
    return max(run.peak_megabytes for run in runs)


def print_runs(results: dict[str, list[Run]]) -> None:
    print("| Run | CPU s | Wall s | Peak MB | Processes |")
    print("| --- | --- | --- | --- | --- |")
    for name, runs in results.items():
        cpu = statistics.median(run.cpu_seconds for run in runs)
        flows = "" if name == PEER else json.loads(runs[0].output)["summary"]["affected_count"]
        print(f"| {name} | {cpu:.3f} | {wall(runs):.3f} | {peak(runs):.0f} | {flows} |")


def print_targets(results: dict[str, list[Run]]) -> bool:
    """Returns whether all are met."""
    peer = wall(results[PEER])
    rows = [
        ("umami, cold, against codegraph", peer / wall(results["umami, cold"]), ge, 25, "×"),
        ("umami, warm, against codegraph", peer / wall(results["umami, warm"]), ge, 100, "×"),
        ("Moby, cold", wall(results["Moby, cold"]), le, 2.5, " s"),
        ("Moby, cold, memory", peak(results["Moby, cold"]), le, 200, " MB"),
        ("Moby, warm", wall(results["Moby, warm"]), le, 0.3, " s"),
    ]
    print("\n| | Target | Measured |\n| --- | --- | --- |")
    for name, measured, meets, target, unit in rows:
        verdict = "" if meets(measured, target) else ", a miss"
        print(f"| {name} | {target}{unit} | {measured:.3g}{unit}{verdict} |")
    return all(meets(measured, target) for _, measured, meets, target, _ in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--changegraph", type=Path, required=True, help="a release build")
    parser.add_argument("--codegraph", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    ours, peer = args.changegraph.absolute(), args.codegraph.absolute()
    file, old, new = EDIT

    with tempfile.TemporaryDirectory() as scratch:
        one, ten = Path(scratch, "one"), Path(scratch, "ten")
        umami = check_out(args.clones, *UMAMI, Path(scratch, "umami"))
        moby = check_out(args.clones, *MOBY, Path(scratch, "moby"))
        make_repository(umami, one, 1)
        copies = make_repository(umami, ten, 10)
        cases = [
            ("umami", one, [one], []),
            ("Ten umamis, one edited", ten, copies[:1], []),
            ("Ten umamis, all edited", ten, copies, []),
            ("Moby", moby, [], ["--base-ref", "HEAD~3"]),
        ]
        results: dict[str, list[Run]] = defaultdict(list)
        # The cases take turns, so that a busy moment weighs on all alike.
        for _ in range(args.rounds):
            results[PEER].append(index(peer, one))
            for name, repository, edited, options in cases:
                for root in edited:
                    edit(root / file, old, new)
                for state, run in detect_twice(ours, repository, *options).items():
                    results[f"{name}, {state}"].append(run)
                for root in edited:
                    edit(root / file, new, old)
    print_runs(results)
    raise SystemExit(0 if print_targets(results) else 1)


if __name__ == "__main__":
    main()
