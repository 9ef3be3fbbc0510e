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
  # The daemon gives a containerd of its own only seconds to start, which a busy emulator misses.
  containerd >/tmp/containerd.log 2>&1 &
  while [ ! -S /run/containerd/containerd.sock ] && kill -0 $!; do sleep 1; done
  dockerd --containerd /run/containerd/containerd.sock --exec-opt "native.cgroupdriver=$1" >/tmp/dockerd.log 2>&1 &
  while ! grep -q 'API listen' /tmp/dockerd.log && kill -0 $!; do sleep 1; done
  /work/import-image docker || { tail /tmp/dockerd.log && busybox poweroff -f; }
}

# mount_basics does what systemd would.
mount_basics() {
  mkdir -p /dev/pts /dev/shm
  mount -t devpts pts /dev/pts
  mount -t tmpfs shm /dev/shm
  mount -t tmpfs run /run
}

# mount_disk mounts the small guest's disk at /disk.
mount_disk() {
  for module in virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci virtio_blk; do insmod "/$module.ko"; done
  mkdir /disk
  mount -t ext4 /dev/vda /disk
  chmod 1777 /disk
}
