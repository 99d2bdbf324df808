# A tag such as v0.1.0 makes a draft release with archives, wheels, the VS Code extension and the image for Argo CD.
# A manual run builds the same and publishes nothing.
#
# A tag also publishes the wheels, once the environment `pypi` lets it, and pushes the image if the variable IMAGE names one.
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
      - name: The tag is the version of the crates, the extension and the action
        if: github.ref_type == 'tag'
        run: |
          test "v$(cargo pkgid -p krustomize | sed 's/.*[@#]//')" = "$GITHUB_REF_NAME"
          test "v$(jq -r .version editors/vscode/package.json)" = "$GITHUB_REF_NAME"
          test "v$(yq .inputs.version.default action.yml)" = "$GITHUB_REF_NAME"
      - run: cargo test --workspace --locked
      - run: cargo package --workspace --locked
      - run: pipx install 'maturin>=1.9,<2' && python3 tools/check_install.py

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, vscode: linux-x64 alpine-x64 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, vscode: linux-arm64 alpine-arm64 }
          - { target: aarch64-apple-darwin, runner: macos-15, vscode: darwin-arm64 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, vscode: darwin-x64 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, vscode: win32-x64 }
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
      # A static binary runs with either C library, so its wheel has both tags.
      - name: Build the binary and its wheel
        run: |
          tags=()
          [ "$RUNNER_OS" != Linux ] || tags=(--compatibility manylinux2014 musllinux_1_2)
          pipx run 'maturin>=1.9,<2' build --release --target "$TARGET" --out dist "${tags[@]}"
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
      - name: Make the extension
        env:
          PLATFORMS: ${{ matrix.vscode }}
        run: |
          mkdir editors/vscode/bin && cp "$BINARY" editors/vscode/bin
          cd editors/vscode && npm ci
          for platform in $PLATFORMS; do npm run package -- --target "$platform" --out ../../dist; done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*
          if-no-files-found: error

  image:
    needs: [packages, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: "*-linux-musl"
          merge-multiple: true
      - name: Build the image
        run: |
          for pair in amd64:x86_64 arm64:aarch64; do
            mkdir -p "context/${pair%:*}"
            tar xzf "krustomize-${pair#*:}-unknown-linux-musl.tar.gz" -C "context/${pair%:*}" --strip-components 1
          done
          docker buildx create --use
          docker buildx build --platform linux/amd64,linux/arm64 -f deploy/argocd.Dockerfile \
            --output type=oci,dest=krustomize-argocd-image.tar context
      - name: Push it
        if: github.event_name == 'push' && vars.IMAGE != ''
        env:
          IMAGE: ${{ vars.IMAGE }}
          TOKEN: ${{ github.token }}
        run: |
          skopeo login --username "$GITHUB_ACTOR" --password-stdin "${IMAGE%%/*}" <<< "$TOKEN"
          skopeo copy --all oci-archive:krustomize-argocd-image.tar "docker://$IMAGE:$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: krustomize-argocd-image.tar

  wheels:
    if: github.event_name == 'push'
    needs: [packages, binary]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  release:
    if: github.event_name == 'push'
    needs: [packages, binary, image]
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
