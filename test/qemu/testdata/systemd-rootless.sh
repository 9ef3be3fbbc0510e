# shellcheck shell=sh source-path=SCRIPTDIR
# podman as an ordinary user, with and without a manager that delegates to that user.
. /work/check.sh

modprobe tun
chmod 666 /dev/net/tun
chmod u+s /usr/bin/newuidmap /usr/bin/newgidmap
chmod 1777 /tmp /var/tmp
mkdir /home/dev
chown dev /home/dev
loginctl enable-linger dev
systemctl start user@1000.service
rootless() { as dev -p PAMName=login env HOME=/home/dev PERF_ENGINE=podman "$@"; }

rootless /work/import-image podman
check throttled rootless tests guest ContainerThrottled
check oom rootless tests guest ContainerOOM
check sigkill rootless tests guest ContainerSIGKILL
printf '[engine]\ncgroup_manager = "cgroupfs"\n' >/tmp/cgroupfs.conf
check no-delegation rootless env CONTAINERS_CONF=/tmp/cgroupfs.conf WANT=delegated tests guest ContainerRefused
