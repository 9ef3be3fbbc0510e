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

# as USER [OPTION...] COMMAND...: runs a command in a system service of that user's.
as() {
  user=$1
  shift
  systemd-run --quiet --wait --pipe --working-directory=/tmp --setenv=PATH --uid="$user" "$@"
}

# start_docker DRIVER: starts the daemon, and gives it an image.
start_docker() {
  dockerd --exec-opt "native.cgroupdriver=$1" >/tmp/dockerd.log 2>&1 &
  until grep -qE 'API listen|failed to start daemon' /tmp/dockerd.log; do sleep 1; done
  /work/import-image docker || { tail /tmp/dockerd.log && busybox poweroff -f; }
}

# mount_basics does what systemd would.
mount_basics() {
  mkdir -p /dev/pts /dev/shm
  mount -t devpts pts /dev/pts
  mount -t tmpfs shm /dev/shm
  mount -t tmpfs run /run
}
