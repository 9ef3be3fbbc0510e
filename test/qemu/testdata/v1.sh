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
