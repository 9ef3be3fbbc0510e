#!/usr/bin/env bash
# The real clients and servers that the relay is tested between. None of these packages starts a service:
# redis-tools has the server too, as redis-check-rdb. PostgreSQL comes from examples.sh, and curl from curl.sh.
set -euo pipefail

missing=()
[ -x /usr/sbin/mariadbd ] || missing+=(mariadb-server-core)
command -v mariadb >/dev/null || missing+=(mariadb-client-core)
command -v redis-check-rdb >/dev/null || missing+=(redis-tools)
/usr/bin/python3 -c 'import MySQLdb, pymysql' 2>/dev/null || missing+=(python3-mysqldb python3-pymysql)
if [ ${#missing[@]} -gt 0 ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi
