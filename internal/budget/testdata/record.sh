#!/usr/bin/env bash
# Records the streams in this folder again from the shop module.
cd "$(dirname "$0")/shop" || exit
record() {
  local name=$1
  shift
  go test -json -parallel 4 "$@" | grep -v '"Output":"\\t/' >"../$name.jsonl" # stack frames hold local paths
}
record pass -count=1 ./cart ./pay ./docs
record cached ./pay
record cached ./pay
record fail -count=1 ./flaky
record broken -count=1 ./broken ./pay
record timeout -count=1 -timeout 1s ./hang
