# shellcheck shell=sh
cd /tmp || exit

# check NAME COMMAND...: runs one case. The host makes a subtest of each line that starts with "check".
check() {
  name=$1
  shift
  began=$(date +%s)
  echo "@@ begin $name"
  "$@" </dev/null 2>&1
  echo "@@ end $name $? $(($(date +%s) - began))"
}
