name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable --no-self-update
      - run: cargo test --workspace --all-features

  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, os: ubuntu-latest }
          - { platform: linux-arm64, os: ubuntu-latest }
          - { platform: macos-arm64, os: macos-latest }
          - { platform: windows-x86_64, os: ubuntu-latest }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable --no-self-update
      - if: matrix.platform == 'windows-x86_64'
        run: sudo apt-get update && sudo apt-get install --yes gcc-mingw-w64-x86-64
      - run: integrations/python/build-wheel ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: target/wheels/*.whl
