name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2 # the base is built too
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Tests
        run: go test ./...
      - uses: ./ # prepares the runner, and fetches the commits since the base
      - name: Short perf run, against the base and with relaxed SLOs
        run: ./test.sh -short
        env:
          PERF_BASE_REF: HEAD^1 # the base branch on a pull request's merge commit, and the commit before on a push
          PERF_N: "8"
          PERF_C: "2"
          PERF_EXECUTOR_COUNT: "2"
          PERF_SLO_MULTIPLIER: "5"
          PERF_JUNIT: _artifacts/junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: perf-reports
          path: |
            _artifacts
            !_artifacts/**/latest
            !_artifacts/**/latest/**
          retention-days: 14
