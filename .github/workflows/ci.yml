name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.13
            3.11
      - run: bash .ci/run

  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2022, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python tools/run.py test -q

  first-use:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-2022, python: .venv/Scripts/python }
          - { system: macos-15, python: .venv/bin/python }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python tools/run.py setup
      - run: ${{ matrix.python }} benchmarks/systems.py "$RUNNER_TEMP/Zoé Müller"
        shell: bash
