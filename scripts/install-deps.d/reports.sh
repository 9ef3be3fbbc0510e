#!/usr/bin/env bash
# What the tests of reports and CI outputs need: Chromium, and pinned builds of actionlint and benchstat.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v chromium >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi

pin() {
  local tool=/usr/local/bin/${1##*/}
  if ! go version -m "$tool" 2>/dev/null | grep -F "$2" >/dev/null; then
    GOBIN=/usr/local/bin go install "$1@$2"
  fi
}
pin github.com/rhysd/actionlint/cmd/actionlint v1.7.12
pin golang.org/x/perf/cmd/benchstat v0.0.0-20260929162123-406019bb8b68

go -C test/browser mod download
