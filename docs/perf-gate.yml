# Fails a pull request that makes the scenario slower than on its base branch.
# Copy it to .github/workflows/. It needs no secret, so it also works for forks.
name: perf-gate

on: pull_request

permissions:
  contents: read

env:
  SCENARIO: perfcage.yaml # its build steps must make the system from source
  PERFCAGE: github.com/perfcage/perfcage/cmd/perfcage@latest # pin a version

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # this is the pull request's merge commit, whose first parent is the base branch
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - name: Install perfcage
        run: go install "$PERFCAGE"
      - name: Compare with the base branch
        run: perfcage compare "$SCENARIO" --base-ref 'HEAD^1' --junit _artifacts/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: perf-reports
          path: _artifacts
          retention-days: 14
