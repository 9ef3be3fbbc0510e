# shellcheck shell=sh source-path=SCRIPTDIR
# Root on a bare kernel with swap: first with no cgroups mounted, then on v2, then in containers.
. /work/check.sh

check no-cgroups/refused env WANT=mounted tests guest 'TestRefused|TestUncapped'

mount -t cgroup2 none /sys/fs/cgroup
check root/contract tests proc .
check root/cgroup tests cgroup .
check no-disk-cap/io-untouched sh -c '! grep -w io /sys/fs/cgroup/cgroup.subtree_control'
check root/product tests guest 'Capped|Perf|Swap'
check user/refused env WANT=sudo /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups tests guest TestRefused
check user/profile-refused env WANT=kernel.perf_event_paranoid=1 /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups tests guest Profile
echo 2 >/proc/sys/kernel/perf_event_paranoid
check user/profile /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups tests guest Profile
check user/view /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups tests guest SideNames
echo 0 >/proc/sys/kernel/unprivileged_userns_clone
check user/no-view env WANT='allow user namespaces' /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups tests guest SideNames
check container/contract container rw tests proc 'FirstInstruction|AboveTheHost|OOM'
check container/product container rw tests guest 'Capped|Perf'
check read-only-container/refused container ro env WANT=writable-cgroups tests guest 'TestRefused|TestUncapped'

mount_disk
check root/disk env TMPDIR=/disk tests guest 'Disk(Shared|Unsynced|Cap)'
check tmpfs/refused env WANT=TMPDIR tests guest DiskRefused
