# Also a recipe for testing your own firmware under QEMU: see docs/firmware.md.
name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      # The host's compiler.
      - run: rustup toolchain install 1.100 --profile minimal --no-self-update && rustup default 1.100
      # This installs QEMU, and the firmware's pinned compiler with its Cortex-M targets.
      - run: tests/run
