# shellcheck shell=sh source-path=SCRIPTDIR
# Docker with the cgroupfs driver on v1, from a cgroup whose path differs between the hierarchies.
. /work/check.sh

mount_basics
mount -t tmpfs none /sys/fs/cgroup
for controllers in cpu,cpuacct cpuset memory devices freezer pids blkio; do
  mkdir "/sys/fs/cgroup/$controllers"
  mount -t cgroup -o "$controllers" none "/sys/fs/cgroup/$controllers"
done
start_docker cgroupfs
mkdir /sys/fs/cgroup/memory/shell
echo $$ >/sys/fs/cgroup/memory/shell/cgroup.procs
check throttled tests guest ContainerThrottled
check oom tests guest ContainerOOM
check compose tests guest ContainerCompose
check compare tests guest ContainerCompare
check mix tests guest ContainerMix
check disk tests guest ContainerDisk
check sigkill tests guest ContainerSIGKILL
check nothing-between sh -c '! ls -d /sys/fs/cgroup/*/shell | grep -v memory'
