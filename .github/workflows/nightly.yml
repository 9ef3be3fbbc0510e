# Measures the stages from the last release to main, and finds the commit when they have regressed.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  trend:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build
        run: go build -o bin/ ./cmd/perfcage
      - name: Prepare the runner
        run: deploy/action/prepare
      - name: Trend since the last release, and bisect if it is red
        env:
          SCENARIO: scenarios/stages.yaml
        run: |
          from=$(git describe --tags --abbrev=0 --match 'v*' HEAD^ 2>/dev/null || git rev-list --first-parent --max-count=50 HEAD | tail -1)
          perfcage=(bin/perfcage)
          bin/perfcage doctor >/dev/null || perfcage=(sudo --preserve-env env "PATH=$PATH" bin/perfcage)
          status=0
          "${perfcage[@]}" trend "$SCENARIO" --range "$from..HEAD" --budget 60m --label job=nightly || status=$?
          if [ "$status" = 1 ]; then "${perfcage[@]}" bisect "$SCENARIO" --good "$from" --budget 60m --label job=nightly || true; fi
          exit "$status"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: trend
          path: |
            _artifacts/**/report.html
            !_artifacts/**/latest/**
          retention-days: 30
