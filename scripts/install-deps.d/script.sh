#!/usr/bin/env bash
# What scripts/lint-script needs: Node, and the locked TypeScript and oxlint.
set -euo pipefail
cd "$(dirname "$0")/../../test/script"

if ! command -v npm >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nodejs npm
fi
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund
