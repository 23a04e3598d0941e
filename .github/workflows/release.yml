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
      - run: cargo build --locked --release
      - name: The tag is the program's version
        run: test "$(target/release/skillkeeper --version)" = "skillkeeper ${GITHUB_REF_NAME#v}"
      - run: tar -czf "skillkeeper-$NAME.tar.gz" LICENSE-APACHE LICENSE-MIT -C target/release skillkeeper
        env:
          NAME: ${{ matrix.name }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: skillkeeper-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum skillkeeper-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes skillkeeper-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
