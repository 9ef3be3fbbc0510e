#!/usr/bin/env bash
# Django, whose admin site the test of users logs in to.
set -euo pipefail

if ! /usr/bin/python3 -c 'import django' 2>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3-django
fi
