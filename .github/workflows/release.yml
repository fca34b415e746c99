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
      # The recorded answers hold what is true only of Linux.
      - name: Compare the installed binary with Helm's recorded answers
        if: runner.os == 'Linux'
        run: RUTTER_UNDER_TEST=$(command -v rutter) cargo test --locked --test conformance
      - name: Add the source of the C library that the binary holds, as its licence asks
        if: runner.os == 'Linux'
        run: |
          sudo sed -i 's/^Types: deb$/Types: deb deb-src/' /etc/apt/sources.list.d/ubuntu.sources
          sudo apt-get update -qq
          mkdir dist/glibc
          cd dist/glibc && apt-get source --download-only "glibc=$(dpkg-query -W -f '${source:Version}' libc6-dev)"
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
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Gather the files, with one list of their sums
        run: |
          mkdir dist glibc
          cp built/*/rutter* dist/
          # The two machines for Linux may have had different versions.
          for source in built/*/glibc/*; do cp "$source" glibc/; done
          tar -cf dist/glibc-source.tar glibc
          cd dist
          sha256sum glibc-source.tar | sort -k 2 - ../built/*/SHA256SUMS > SHA256SUMS
          sha256sum --check --quiet SHA256SUMS
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRE_RELEASE: ${{ contains(github.ref_name, '-') }}
        run: >-
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
          --prerelease="$IS_PRE_RELEASE"

  # Each of the rest runs only where the owner has set it up. CONTRIBUTING.md has the steps.
  pypi:
    if: vars.PUBLISH_PYPI == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - run: mkdir dist && cp built/*/*.whl dist/
      - uses: pypa/gh-action-pypi-publish@release/v1

  image:
    if: vars.PUBLISH_IMAGE == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    permissions:
      packages: write
      id-token: write
      attestations: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Push one image for both architectures
        id: push
        env:
          TOKEN: ${{ github.token }}
        run: |
          name=ghcr.io/${GITHUB_REPOSITORY,,}
          podman login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          podman manifest create all
          for archive in built/*/*.oci.tar; do podman manifest add all "oci-archive:$archive"; done
          podman manifest push --all --digestfile digest all "docker://$name:${GITHUB_REF_NAME#v}"
          printf 'name=%s\ndigest=%s\n' "$name" "$(cat digest)" >> "$GITHUB_OUTPUT"
      - uses: actions/attest-build-provenance@v3
        with:
          subject-name: ${{ steps.push.outputs.name }}
          subject-digest: ${{ steps.push.outputs.digest }}

  crates:
    if: vars.PUBLISH_CRATES == 'true'
    needs: publish
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - uses: rust-lang/crates-io-auth-action@v1
        id: login
      - run: cargo publish --workspace --locked
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.login.outputs.token }}
