# shellcheck shell=bash source-path=SCRIPTDIR disable=SC2016
# The runner lacks what doctor says, until it is prepared. Then the gate runs as the user.
. ./common.sh
slowed 'command: [busybox, httpd, -f, -p, "${self.addr}", -h, www]'

RUNNER_ENVIRONMENT=self-hosted play 3
grep -q 'no  cgroup' ~/log
grep -q 'no  views .*sudo sysctl kernel.unprivileged_userns_clone=1' ~/log
grep -q 'no  profiles .*sudo sysctl kernel.perf_event_paranoid=1' ~/log
[ "$(sysctl -n kernel.perf_event_paranoid)" = 4 ]

# The user's manager runs already, as on a hosted runner, and without the disk's controller.
sudo loginctl enable-linger ci
sudo systemctl start user@1001.service
play 1
for check in cgroup disk relays views files 'profiles *Go'; do grep -q "ok  $check" ~/log; done
[ "$(grep -c 'the gate runs as root' ~/log)" = 0 ]
commented ': regression'
commented nanosleep
grep -q '<failure' ~/runner/artifacts/*/junit.xml
