name: Checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: manual-${{ matrix.python }}
          path: build/site

  # The tests of real windows need X11, so here the rest run, and a game is built.
  other:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2022, macos-14]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Mesa, since the runner has only OpenGL 1.1
        if: runner.os == 'Windows'
        run: |
          "$CONDA/Scripts/conda" create -y -q -p "$RUNNER_TEMP/mesa" -c conda-forge mesalib
          cp "$RUNNER_TEMP"/mesa/Library/bin/*.dll "$(dirname "$(command -v python)")"
      - run: pip install ".[dev]"
      - run: isolume doctor
      - name: Test
        run: env -u CI pytest -q -n auto # with CI set, a test that is skipped fails
      - name: Build a game
        run: |
          isolume new "$RUNNER_TEMP/game"
          isolume build "$RUNNER_TEMP/game/game.py" -o "$RUNNER_TEMP/dist"
