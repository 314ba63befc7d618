name: Test and build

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

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/set-up
        with:
          extra: dev
      - run: python -m pytest -n 2 --dist worksteal
        env:
          OMP_NUM_THREADS: 1
      - if: runner.os == 'Linux' && !cancelled()
        run: ruff check . && ruff format --check . && mypy && lint-imports

  build:
    strategy:
      fail-fast: false
      matrix:
        # The frozen program needs a glibc as new as its builder's, so this takes an old Ubuntu.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/set-up
        with:
          extra: frozen
      - name: Run the wheel
        run: |
          uv build --wheel
          uv pip install --system --reinstall --no-deps dist/*.whl
          python packaging/smoke.py patchwright
      - name: Freeze
        run: pyinstaller --noconfirm packaging/patchwright.spec
      - name: Run the frozen program
        run: python packaging/smoke.py dist/patchwright/patchwright${{ runner.os == 'Windows' && '.exe' || '' }}
      - name: Pack it, since an artifact would lose links and permissions
        run: tar -C dist -czf "dist/patchwright-$RUNNER_OS.tar.gz" ${{ runner.os == 'macOS' && 'Patchwright.app' || 'patchwright' }}
      - uses: actions/upload-artifact@v4
        with:
          name: patchwright-${{ runner.os }}
          path: |
            dist/*.whl
            dist/*.tar.gz
          compression-level: 0
