name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the Rust that Cargo.toml names
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt --no-self-update
          rustup default "$version"
      - name: Allow user namespaces, in which a test mounts a small disk to fill
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      # The runner brings Node, Postgres, conda and Chrome, and .ci/run installs the rest.
      - name: Run all checks
        run: CHROMIUM=$(command -v google-chrome) .ci/run
