# shellcheck shell=sh source-path=SCRIPTDIR
# podman as root.
. /work/check.sh

export PERF_ENGINE=podman
/work/import-image podman
check doctor tests guest ContainerDoctor
check throttled tests guest ContainerThrottled
check oom tests guest ContainerOOM
check compose tests guest ContainerCompose
check compare tests guest ContainerCompare
check mix tests guest ContainerMix
check disk tests guest ContainerDisk
check sigkill tests guest ContainerSIGKILL
check hooks tests guest ServiceHooks
