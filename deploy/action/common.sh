#!/usr/bin/env bash
# What the steps of the GitHub action and of the GitLab template share. This file is sourced.
set -euo pipefail

say() { echo "perfcage: $*" >&2; }

fail() {
  say "$@"
  exit 2
}

# output NAME VALUE hands a value to later steps.
output() { echo "$1=$2" >>"${PERFCAGE_OUTPUT:-$GITHUB_OUTPUT}"; }

# gate_name names a gate's comment and reports, in characters that are safe in both.
gate_name() { echo "perfcage-${PERFCAGE_NAME//[^A-Za-z0-9._]/_}"; }
