# Fails a pull request that makes the scenario slower than on its base branch.
# Copy it to .github/workflows/. It needs no secret, so it also works for forks.
name: perf-gate

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency: # so that an older commit's verdict never replaces a newer one's
  group: perf-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: perfcage/perfcage@main # pin a release's tag or a commit
        with:
          scenario: perfcage.yaml # its build steps must make the system from source
