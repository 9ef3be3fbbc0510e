#!/usr/bin/env bash
# The stock server that the test of streams reads from: nginx's Nchan module.
set -euo pipefail

if [ ! -f /usr/lib/nginx/modules/ngx_nchan_module.so ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nginx-light libnginx-mod-nchan
fi
