#!/bin/sh
# Calls the session script on the server at HOST PORT.
set -eu
exec ./redis/bin/redis-benchmark -h "$1" -p "$2" -n 200000 -c 8 -P 10 --csv eval "$(tr '\n' ' ' <session.lua)" 2 session pages home
