# shellcheck shell=sh source-path=SCRIPTDIR
# Docker with the systemd driver, as most hosts have it.
. /work/check.sh

start_docker systemd
check doctor tests guest ContainerDoctor
check throttled tests guest ContainerThrottled
check oom tests guest ContainerOOM
check compose tests guest ContainerCompose
check sigkill tests guest ContainerSIGKILL
