#!/bin/sh
# Writes a suite of 100 checks to the file named.
set -eu
for n in $(seq 100); do
  cat <<EOF
- title: check $n
  request:
    method: GET
    path: /items/$n
    headers:
      Accept: text/plain
      Host: shop.test
  status: 200
EOF
done >"$1"
