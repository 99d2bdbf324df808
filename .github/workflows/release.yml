# A tag such as v0.1.0 makes a draft release. A manual run builds the same archives and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable && rustup default stable
      - name: The tag is the crates' version
        if: github.ref_type == 'tag'
        run: test "v$(cargo pkgid -p krustomize | sed 's/.*[@#]//')" = "$GITHUB_REF_NAME"
      - run: cargo test --workspace --locked
      - run: cargo package --workspace --locked
      - run: python3 tools/check_install.py

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/krustomize${{ contains(matrix.target, 'windows') && '.exe' || '' }}
      NAME: krustomize-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update --no-self-update stable && rustup default stable && rustup target add "$TARGET"
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - run: cargo build --release --locked -p krustomize --target "$TARGET"
      - name: The binary is static
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'static(ally|-pie) linked'
      - name: The binary builds an example
        run: '"$BINARY" build examples/overlays/production --strict | grep "^kind: Deployment"'
      - name: Make the archive
        run: |
          mkdir -p dist "$NAME/completions"
          cp "$BINARY" LICENSE README.md "$NAME"
          "$BINARY" man "$NAME/man"
          "$BINARY" completion bash > "$NAME/completions/krustomize.bash"
          "$BINARY" completion zsh > "$NAME/completions/_krustomize"
          "$BINARY" completion fish > "$NAME/completions/krustomize.fish"
          "$BINARY" completion powershell > "$NAME/completions/krustomize.ps1"
          if [ "$RUNNER_OS" = Windows ]; then 7z a "dist/$NAME.zip" "$NAME"; else tar czf "dist/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: [packages, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum krustomize-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes krustomize-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
