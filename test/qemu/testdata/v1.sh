# shellcheck shell=sh source-path=SCRIPTDIR
# Root on v1 as distributions mount it, with cpu and cpuacct together, and with swap.
. /work/check.sh

mount -t tmpfs none /sys/fs/cgroup
for controllers in cpu,cpuacct memory freezer; do
  mkdir "/sys/fs/cgroup/$controllers"
  mount -t cgroup -o "$controllers" none "/sys/fs/cgroup/$controllers"
done
check root/contract tests proc 'Contract|Half|OOM|FirstInstruction'
check root/cgroup tests cgroup .
check root/product tests guest CappedDoctor

mount_disk
check no-blkio/refused env TMPDIR=/disk WANT=blkio tests guest DiskRefused
mkdir /sys/fs/cgroup/blkio
mount -t cgroup -o blkio none /sys/fs/cgroup/blkio
check root/disk env TMPDIR=/disk tests guest 'Disk(Shared|Own|Unsynced|Cap)'
