# Copy to .github/workflows/. It tests the repository's extender on two targets, in two shards each.
name: conformance
on: [push, pull_request]
permissions: {contents: read}
env:
  FAKECLUSTER: git+https://example.com/fakecluster.git  # Where your copy of the kit is.
jobs:
  run:
    runs-on: ubuntu-latest  # It has Docker and kind.
    strategy:
      fail-fast: false
      matrix: {target: [fake, kind], shard: [1, 2]}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.13"}
      - run: pip install "$FAKECLUSTER"
      - run: >-
          conformance run --target ${{ matrix.target }} --shard ${{ matrix.shard }}/2
          --extender-command './my-extender --kubeconfig {kubeconfig} --port {port}'
          --json reports/${{ matrix.target }}-${{ matrix.shard }}.json
          ${{ matrix.target == 'kind' && '--kind-image kindest/node:v1.34.3 --kind-logs reports/logs' || '' }}
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: "part-${{ matrix.target }}-${{ matrix.shard }}", path: reports}
  merge:
    needs: run
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v5
        with: {python-version: "3.13"}
      - run: pip install "$FAKECLUSTER"
      - uses: actions/download-artifact@v4
        with: {pattern: part-*, merge-multiple: true}
      - run: conformance merge ./*.json --html conformance.html --markdown "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: report, path: conformance.html}
