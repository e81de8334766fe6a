# A tag such as v0.1.0 drafts a release with an archive and a wheel for each system.
# Started by hand, it builds and tries them, and drafts nothing.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0
  CARGO_INCREMENTAL: 0
  MACOSX_DEPLOYMENT_TARGET: "11.0"

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          # An older Linux links an older C library, which more systems have.
          - { name: linux-x86_64, runner: ubuntu-22.04 }
          - { name: macos-arm64, runner: macos-15 }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: windows-x86_64, runner: windows-2022 }
    env:
      ARCHIVE: mimique-${{ matrix.name }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          python -m pip install "maturin>=1.9.4,<2"

      - name: Build the command
        run: cargo build --release --locked --package mimique
      - name: Lay out the archive, with both assets beside the binary
        run: |
          mkdir -p "$ARCHIVE/completions" dist
          suffix=$([[ $RUNNER_OS == Windows ]] && echo .exe || true)
          cp "target/release/mimique$suffix" README.md LICENSE-APACHE LICENSE-MIT "$ARCHIVE"
          cp -R docs schemas "$ARCHIVE"
          for asset in human english; do
            MIMIQUE_CACHE="$ARCHIVE/assets" "$ARCHIVE/mimique" fetch "$asset"
          done
          for shell in bash fish powershell zsh; do
            "$ARCHIVE/mimique" completions "$shell" >"$ARCHIVE/completions/mimique.${shell/powershell/ps1}"
          done
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$ARCHIVE.zip" "$ARCHIVE"
          else
            tar -czf "dist/$ARCHIVE.tar.gz" "$ARCHIVE"
          fi
      - name: Try the archive, with an empty cache and no downloads
        env:
          MIMIQUE_CACHE: empty
        run: |
          if [[ $GITHUB_REF_TYPE == tag ]]; then
            test "$("$ARCHIVE/mimique" --version)" = "mimique ${GITHUB_REF_NAME#v}"
          fi
          mv "$ARCHIVE" "$RUNNER_TEMP"
          cd "$RUNNER_TEMP"
          "$ARCHIVE/mimique" demo --offline
          "$ARCHIVE/mimique" info builtin:human --offline
          "$ARCHIVE/mimique" speak --text "Hello there" --offline -o hello.json

      - name: Build and try the wheel
        run: |
          maturin build --release --out dist
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          python -m mimique info builtin:macaque
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum mimique* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes mimique* SHA256SUMS
