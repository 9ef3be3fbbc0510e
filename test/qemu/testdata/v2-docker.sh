# shellcheck shell=sh source-path=SCRIPTDIR
# Docker with the cgroupfs driver on v2, from a cgroup that holds processes, as a shell's does.
. /work/check.sh

mount_basics
mount -t cgroup2 none /sys/fs/cgroup
start_docker cgroupfs
mkdir /sys/fs/cgroup/shell
echo '+cpu +memory +io' >/sys/fs/cgroup/cgroup.subtree_control
echo $$ >/sys/fs/cgroup/shell/cgroup.procs
check doctor tests guest ContainerDoctor
check throttled tests guest ContainerThrottled
check oom tests guest ContainerOOM
check compose tests guest ContainerCompose
check compare tests guest ContainerCompare
check sides tests guest ContainerSides
check disk tests guest ContainerDisk
check sigkill tests guest ContainerSIGKILL
