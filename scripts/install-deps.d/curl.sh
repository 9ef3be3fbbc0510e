#!/usr/bin/env bash
# The curl that imports are compared with.
set -euo pipefail

if ! command -v curl >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends curl
fi
