#!/usr/bin/env python3
"""Runs both workflows on the demo, against a real llama-server and a real Headroom proxy.

    scripts/explain-with-real-model.py --changegraph PATH --model FILE.gguf

Everything listens on loopback. It prints what the validator kept and dropped, and exits with 1 if
a run fails or Headroom does not answer. `scripts/smollm-to-gguf.py` makes a small model.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

WORKFLOWS = ["explain_incident", "investigate_incident"]
START_SECONDS = 240
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HEADROOM_BEACON": "off",
    "HEADROOM_OFFLINE": "1",
    "HEADROOM_SKIP_UPSTREAM_CHECK": "1",
    "HF_HUB_OFFLINE": "1",
}


def call(url: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def reserve_port() -> socket.socket:
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    return reserved


@contextmanager
def server(command: list[str], ready_path: str, env: dict[str, str]) -> Iterator[str]:
    """Starts a command with a free port in place of PORT, and yields its URL once it answers."""
    with reserve_port() as reserved:
        port = str(reserved.getsockname()[1])
    url = f"http://127.0.0.1:{port}"
    arguments = ["nice", *(word.replace("PORT", port) for word in command)]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(arguments, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not answers(url + ready_path):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    sys.exit(f"{command[0]} did not start:\n{log.read().decode(errors='replace')}")
                time.sleep(0.5)
            yield url
        finally:
            process.terminate()


def answers(url: str) -> bool:
    try:
        call(url)
    except OSError:
        return False
    return True


def start(stack: ExitStack, options: argparse.Namespace) -> str:
    """Returns the demo's URL."""
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    # Even offline, Headroom may try to fetch a tokenizer. Its proxy is a port that takes no calls.
    nowhere = f"http://127.0.0.1:{stack.enter_context(reserve_port()).getsockname()[1]}"
    proxies = dict.fromkeys(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], nowhere)
    sealed = {"PATH": env["PATH"], "HOME": folder} | NO_TELEMETRY | proxies
    listen = ["--host", "127.0.0.1", "--port", "PORT"]

    command = [options.headroom, "proxy", *listen, "--stateless", "--no-telemetry"]
    headroom = stack.enter_context(server([*command, "--disable-kompress"], "/livez", sealed))
    command = [options.llama_server, "-m", options.model, *listen, "--offline", "--no-ui"]
    command += ["-t", "1", "-c", "4096", "-np", "1", "--seed", "1", "--repeat-penalty", "1.2"]
    llama = stack.enter_context(server(command, "/health", sealed))
    settings = {
        "CHANGEGRAPH_DATA_DIR": folder,
        "CHANGEGRAPH_HEADROOM_URL": headroom,
        "CHANGEGRAPH_LLM_PROVIDER": "compatible",
        "CHANGEGRAPH_LLM_BASE_URL": f"{llama}/v1",
        "CHANGEGRAPH_LLM_MODEL": Path(options.model).stem,
        "CHANGEGRAPH_LLM_JSON_MODE": "bounded",
        "CHANGEGRAPH_LLM_DIGEST_TOKENS": "1000",
        "CHANGEGRAPH_LLM_OUTPUT_TOKENS": "2500",
        "CHANGEGRAPH_LLM_TIMEOUT_SECONDS": "1200",
    }
    command = [options.changegraph, "demo", "--listen", "127.0.0.1:PORT"]
    return stack.enter_context(server(command, "/api/v1/status", env | settings))


def report(run: Any) -> bool:
    """Prints a run, and returns whether both peers did their part."""
    fallback = run["steps"]["compress"]["output"]["fallback"]
    print(f"  {fallback or 'Headroom shortened the digest'}")
    if run["status"] != "success":
        print(f"  failed: {run['error']['code']}: {run['error']['message']}", flush=True)
        return False
    for section in run["result"]["sections"]:
        for claim in section["claims"]:
            verb = "softened" if claim["softened"] else "kept"
            print(f"  {verb} in {section['id']}: {claim['text']} {claim['cites']}")
    for dropped in run["result"]["dropped"]:
        print(f"  dropped from {dropped['section']}: {dropped['reason']} {dropped['name'] or ''}")
    sys.stdout.flush()
    return fallback in [None, "Headroom did not shorten the digest", "Headroom dropped a candidate"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changegraph", required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--llama-server", default="llama-server")
    parser.add_argument("--headroom", default="headroom")
    options = parser.parse_args()
    with ExitStack() as stack:
        api = f"{start(stack, options)}/api"
        incident = call(f"{api}/v1/incidents")["items"][0]
        passed = []
        for workflow in WORKFLOWS:
            print(f"{workflow}: {incident['title']}", flush=True)
            body = {"inputData": {"incident_id": incident["id"]}}
            passed.append(report(call(f"{api}/workflows/{workflow}/start-async", body)))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
