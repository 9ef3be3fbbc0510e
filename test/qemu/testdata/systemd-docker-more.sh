# shellcheck shell=sh source-path=SCRIPTDIR
# The same engine, in the cases that take longer.
. /work/check.sh

start_docker systemd
check mix tests guest ContainerMix
check compare tests guest ContainerCompare
check sides tests guest ContainerSides
check disk env TMPDIR=/var/tmp tests guest ContainerDisk # a newer systemd keeps /tmp in memory, where a disk cap is refused
check mistakes tests guest ContainerMistakes
check uncapped tests guest ContainerUncapped
check user-in-docker-group as ci -p SupplementaryGroups=docker env WANT=sudo tests guest ContainerRefused
