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
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Tests
        run: go test ./...
      - name: Short perf run, with relaxed SLOs
        run: ./test.sh -short
        env:
          PERF_N: "8"
          PERF_C: "2"
          PERF_EXECUTOR_COUNT: "2"
          PERF_SLO_MULTIPLIER: "5"
          PERF_JUNIT: _artifacts/junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: perf-reports
          path: |
            _artifacts
            !_artifacts/**/latest
            !_artifacts/**/latest/**
          retention-days: 14
