name: release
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
  build:
    # The profile comes from running the binary, so each platform is built on itself.
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal --component llvm-tools
          rustup default 1.95.0
      - name: Read the version, which the tag must have
        id: package
        run: |
          version=$(cargo pkgid --package rutter | sed 's/.*[#@]//')
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$GITHUB_REF_NAME" = "v$version" ]
          echo "version=$version" >> "$GITHUB_OUTPUT"
      - run: cargo xtask dist
      - name: Install the archive as the action does, and check the examples with it
        uses: ./
        with:
          version: ${{ steps.package.outputs.version }}
          downloads: file:///${{ github.workspace }}/dist
          args: charts --explore
      - run: rutter test charts/web
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Gather the files, with one list of their sums
        run: |
          mkdir dist
          cp built/*/rutter* dist/
          sort -k 2 built/*/SHA256SUMS > dist/SHA256SUMS
          cd dist && sha256sum --check --quiet SHA256SUMS
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
