# shellcheck shell=bash
# Sourced by the scripts beside it, which then run at the repository's root.
set -euo pipefail
shopt -s nullglob

cd "$(dirname "${BASH_SOURCE[0]}")/.."

declare -r tools=$PWD/target/ci-tools
mkdir -p "$tools"

run() {
    printf '\n==> %s\n' "$*"
    "$@"
}
