name: Release
on: { push: { tags: ['v*'] } }
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: '20'
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux_amd64 }
          - { os: ubuntu-24.04-arm, platform: linux_arm64 }
          - { os: macos-15-intel, platform: darwin_amd64 }
          - { os: macos-15, platform: darwin_arm64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: '22' # The first that reads the certificates of macOS.
      - run: npm ci
      - run: npm run binary
      - name: Check that the tag is the version
        run: test "$(dist/tfk --tfk-version)" = "tfk ${GITHUB_REF_NAME#v}"
      - run: tar -czf "tfk_${GITHUB_REF_NAME#v}_$PLATFORM.tar.gz" LICENSE -C dist tfk
        env:
          PLATFORM: ${{ matrix.platform }}
      - if: matrix.platform == 'linux_amd64'
        run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: |
            tfk_*.tar.gz
            tfk-*.tgz
  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum tfk* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes tfk* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
