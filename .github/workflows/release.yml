name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The container decides which C library the binaries need: 2.35, as on Ubuntu 22.04.
        include:
          - {runner: ubuntu-24.04, container: "buildpack-deps:jammy", name: linux-x86_64}
          - {runner: ubuntu-24.04-arm, container: "buildpack-deps:jammy", name: linux-aarch64}
          - {runner: macos-15, name: macos-aarch64}
          - {runner: macos-15-intel, name: macos-x86_64}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: make dist
      - name: The tag is the program's version
        run: test "$(target/release/skillkeeper --version)" = "skillkeeper ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: |
            dist/*.tar.gz
            dist/*.whl

  publish:
    needs: build
    runs-on: ubuntu-24.04
    # On npm and PyPI, name this workflow and this environment as the package's trusted publisher.
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Pack the programs of all platforms for npm
        run: scripts/pack-npm dist
      - name: Publish on GitHub
        working-directory: dist
        run: |
          sha256sum skillkeeper-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes skillkeeper-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish on npm
        run: npm publish ./dist/skillkeeper-*.tgz
      - name: Set the wheels apart
        run: mkdir wheels && cp dist/*.whl wheels
      - name: Publish on PyPI
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
