#!/usr/bin/env bash
# What the tests of profiles need: gunicorn, a JDK, py-spy and Express.
set -euo pipefail
cd "$(dirname "$0")/../.."

missing=()
[ -x /usr/bin/gunicorn ] || missing+=(gunicorn)
command -v jcmd >/dev/null && command -v javac >/dev/null || missing+=(default-jdk-headless)
if [ ${#missing[@]} -gt 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

if ! command -v py-spy >/dev/null; then
  tools=/usr/local/lib/py-spy
  micromamba create -q -y -p "$tools" -c conda-forge py-spy >/dev/null 2>&1 || python3 -m pip install -q --target "$tools" py-spy
  ln -sf "$tools/bin/py-spy" /usr/local/bin/
fi

cd test/systems/shop
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund
