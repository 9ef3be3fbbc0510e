#!/usr/bin/env bash
# What the QEMU suite needs: the emulator, cpio, and package lists from which to build its guest.
set -euo pipefail
cd "$(dirname "$0")/../.."

missing=()
command -v qemu-system-x86_64 >/dev/null || missing+=(qemu-system-x86)
command -v cpio >/dev/null || missing+=(cpio)
if [ ${#missing[@]} -gt 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

# Absent or stale package lists name no kernel, or one that the archive no longer has.
scripts/build-guest >/dev/null 2>&1 || { apt-get update -qq && scripts/build-guest >/dev/null; }
scripts/build-engine-guest >/dev/null
