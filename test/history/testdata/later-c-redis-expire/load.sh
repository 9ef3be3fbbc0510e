#!/bin/sh
# Renews a session on the server at HOST PORT, over and over.
set -eu
./redis/bin/redis-cli -h "$1" -p "$2" hset session page home >/dev/null
exec ./redis/bin/redis-benchmark -h "$1" -p "$2" -n 600000 -c 8 -P 10 --csv expire session 600
