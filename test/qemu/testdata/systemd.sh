# shellcheck shell=sh source-path=SCRIPTDIR
# Under systemd. This script is a root service without Delegate=yes, which is a trap of its own.
. /work/check.sh

check root/product tests guest 'Capped|Perf|Reload|Scope'
check login/is-a-session as dev -p PAMName=login grep /session- /proc/self/cgroup
check login/contract as dev -p PAMName=login tests proc 'Contract|Half|OOM|FirstInstruction|AnotherUser'
check login/product as dev -p PAMName=login tests guest 'Capped|Perf'
mount_disk
check root/disk env TMPDIR=/disk tests guest DiskOwn
check login/disk-refused as dev -p PAMName=login env TMPDIR=/disk WANT='memory io' tests guest DiskRefused
check service/refused as ci env WANT=enable-linger tests guest TestRefused
check delegated-service/product as ci -p Delegate=yes tests guest CappedDoctor

loginctl enable-linger ci
systemctl start user@1001.service
check lingering-service/product as ci tests guest CappedDoctor
rm /run/user/1001/bus
check no-session-bus/product as ci tests guest CappedDoctor

# Before version 252, systemd gave users no cpu controller.
systemctl stop user@1001.service
mkdir -p /run/systemd/system/user@1001.service.d
printf '[Service]\nDelegate=\nDelegate=memory pids\n' >/run/systemd/system/user@1001.service.d/old.conf
systemctl daemon-reload
systemctl start user@1001.service
check no-cpu-controller/refused as ci env WANT=Delegate=cpu tests guest TestRefused
