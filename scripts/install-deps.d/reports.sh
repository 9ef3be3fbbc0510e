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
# conda-forge's build takes seconds to fetch.
actionlint=1.7.12
if ! actionlint -version 2>/dev/null | grep -F "$actionlint" >/dev/null; then
  tools=/usr/local/lib/actionlint-$actionlint
  if micromamba create -q -y -p "$tools" -c conda-forge "actionlint=$actionlint" >/dev/null 2>&1; then
    ln -sf "$tools/bin/actionlint" /usr/local/bin/
  else
    pin github.com/rhysd/actionlint/cmd/actionlint "v$actionlint"
  fi
fi
pin golang.org/x/perf/cmd/benchstat v0.0.0-20260929162123-406019bb8b68

go -C test/browser mod download
