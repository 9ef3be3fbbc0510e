# shellcheck shell=sh source-path=SCRIPTDIR
# The same engine, in the cases that take longer.
. /work/check.sh

start_docker systemd
check mix tests guest ContainerMix
check compare tests guest ContainerCompare
check sides tests guest ContainerSides
check disk tests guest ContainerDisk
check mistakes tests guest ContainerMistakes
check uncapped tests guest ContainerUncapped
check user-in-docker-group as ci -p SupplementaryGroups=docker env WANT=sudo tests guest ContainerRefused
