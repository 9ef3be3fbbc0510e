# Builds a program as a commit has it, and lists the folders that this leaves beside it.
set -e
mkdir -p repository && cd repository
git init -q
echo 'module example.com/shop' >go.mod
echo 'package main; func main() {}' >main.go
git add go.mod main.go
git -c user.name=shop -c user.email=shop@example.com commit -q --allow-empty -m 'Open the shop'
if [ -n "$PERF_CACHE" ]; then PERF_CACHE=$PWD/$PERF_CACHE; else PERF_CACHE=off; fi
export PERF_CACHE
perfcage build-base HEAD . base
ls
