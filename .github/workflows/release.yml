name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # Each run's provenance names it.
  SHADOW_COMMIT: ${{ github.sha }}
  RUSTUP_TOOLCHAIN: "1.95"

# No job uses a cache: a release is built from the tagged source alone.
jobs:
  stack:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: The tag names the workspace's version
        run: test "$GITHUB_REF_NAME" = "v$(scripts/package version)"
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - name: Build the functions
        run: |
          tests/tools/install cargo-lambda
          export PATH="$PWD/.tools/cargo-lambda/bin:$PATH"
          mapfile -t binaries < <(scripts/package functions)
          cargo lambda build --release --locked "${binaries[@]/#/--bin=}"
          scripts/package stack dist 'target/lambda/{}/bootstrap'
      - name: Run every test, the deployed ones on the archive
        run: |
          tar -C "$RUNNER_TEMP" -xzf dist/shadow-stack-*.tar.gz
          SHADOW_TEST_TEMPLATE="$RUNNER_TEMP/shadow-stack-${GITHUB_REF_NAME#v}/template.yaml" tests/run
      - uses: actions/upload-artifact@v4
        with:
          name: stack
          path: dist/*.tar.gz

  cli:
    strategy:
      matrix:
        # The oldest Ubuntu, since a binary needs the glibc that it was built on.
        include:
          - {runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --locked --package shadow --target "$TARGET"
      - run: '"target/$TARGET/release/shadow" demo'
      - run: scripts/package cli dist "target/$TARGET/release/shadow" "$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*.tar.gz

  publish:
    needs: [stack, cli]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/package sums dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* docs/shadow.schema.json --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
