#!/usr/bin/env python3
"""Runs `demo`, `why` and `detect-changes` as a new user would: outside the checkout, with an empty home.

It takes an archive from scripts/release, or a binary, such as the one that `cargo install` made.
"""

import argparse
import json
import os
import re
import select
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 300
IN_THE_ARCHIVE = [
    "LICENSE",
    "README.md",
    "THIRD-PARTY-NOTICES.txt",
    "completions/_changegraph",
    "completions/changegraph.bash",
    "completions/changegraph.fish",
    "docs/configuration.md",
    "deploy/grafana/dashboards/changegraph.json",
    "deploy/prometheus/alerts.yml",
]
CART = "def total(prices):\n    return {}\n"
TRACE = """Traceback (most recent call last):
  File "/srv/shop/cart.py", line 2, in total
    return sum(prices) / len(prices)
ZeroDivisionError: division by zero
"""


def expect(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        sys.exit(f"FAILED  {what}: expected {expected!r}, got {actual!r}")
    print(f"ok      {what}")


def unpack(archive: Path, folder: Path) -> Path:
    subprocess.run(["sha256sum", "--check", f"{archive.name}.sha256"], cwd=archive.parent, check=True)
    subprocess.run(["tar", "--extract", "--file", archive], cwd=folder, check=True)
    (root,) = folder.iterdir()
    present = {str(it.relative_to(root)) for it in root.rglob("*") if it.stat().st_size > 0}
    expect("the archive lacks nothing", [it for it in IN_THE_ARCHIVE if it not in present], [])
    return root / "changegraph"


def get(url: str) -> str:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=PATIENCE_SECONDS) as answer:
        return str(answer.read().decode())


class NewUser:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.project = folder / "shop"
        home = folder / "home"
        self.project.mkdir()
        home.mkdir()
        kept = {it: os.environ[it] for it in ("PATH", "CHANGEGRAPH_POSTGRES_BIN") if it in os.environ}
        self.env = kept | {"HOME": str(home), "RUST_LOG": "warn"}
        self.run("git", "init", "--quiet", "--initial-branch=main")

    def run(self, *command: str | Path, stdin: str = "") -> str:
        return subprocess.check_output(
            command, cwd=self.project, env=self.env, input=stdin, text=True, timeout=PATIENCE_SECONDS
        )

    def changegraph(self, *args: str, stdin: str = "") -> Any:
        return json.loads(self.run(self.binary, *args, "--json", stdin=stdin))

    def commit(self, title: str, file: str, text: str) -> None:
        (self.project / file).write_text(text)
        self.run("git", "add", file)
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        self.run("git", *author, "commit", "--quiet", "--message", title)


def check_why(user: NewUser) -> None:
    user.commit("Add the cart", "cart.py", CART.format("sum(prices)"))
    user.commit("Average the prices", "cart.py", CART.format("sum(prices) / len(prices)"))
    user.commit("Greet the customer", "greeting.py", "def greet():\n    return 'Hello'\n")
    package = user.changegraph("why", "--good", "HEAD~2", stdin=TRACE)
    expect("why ranks the culprit first", package["candidates"][0]["title"], "Average the prices")


def check_detect_changes(user: NewUser) -> None:
    user.commit("Add the tax", "tax.py", "def tax(net):\n    return net * 0.19\n")
    (user.project / "tax.py").write_text("def tax(net):\n    return net * 0.2\n")
    symbols = user.changegraph("detect-changes")["changed_symbols"]
    changes = [(it["name"], it["change_type"]) for it in symbols]
    expect("detect-changes names the edited function", changes, [("tax", "Modified")])


def check_demo(user: NewUser) -> None:
    command = [str(user.binary), "demo", "--json", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=user.project, env=user.env, stdout=subprocess.PIPE) as demo:
        try:
            assert demo.stdout
            spoke, _, _ = select.select([demo.stdout], [], [], PATIENCE_SECONDS)
            announcement = demo.stdout.readline() if spoke else b""
            expect("demo starts", bool(announcement), True)
            check_server(json.loads(announcement)["url"])
        finally:
            demo.terminate()
    expect("demo stops cleanly", demo.returncode, 0)


def check_server(url: str) -> None:
    outages = json.loads(get(f"{url}/api/v1/outages"))["items"]
    verdicts = sorted(it["verdict"] for it in outages if it["status"] == "open")
    expect("demo ranks its outages", verdicts, ["likely"] * 4 + ["no_change_explains"])
    ended = [it["incident_count"] for it in outages if it["status"] == "resolved"]
    expect("demo groups its alerts", ended, [4])
    shop = next(it for it in outages if it["service"] == "shop")
    page = get(f"{url}/incidents/{shop['lead_incident_id']}")
    expect("demo's page names the culprit", "Cap coupon discounts" in page, True)
    assets = [*re.findall(r'"(/assets/[^"]+)"', page), "/docs/swagger-ui-bundle.js"]
    served = len(assets) > 1 and all(get(url + it) for it in assets)
    expect("demo serves its styles and scripts", served, True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a .tar.gz with its .sha256 beside it, or a binary")
    file: Path = parser.parse_args().file.absolute()
    if not file.is_file():
        parser.error(f"{file} is not a file")
    with tempfile.TemporaryDirectory(prefix="changegraph-release-") as scratch:
        folder = Path(scratch)
        user = NewUser(unpack(file, folder) if file.name.endswith(".tar.gz") else file, folder)
        check_why(user)
        check_detect_changes(user)
        check_demo(user)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"FAILED  {error}")
