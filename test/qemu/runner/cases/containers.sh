# shellcheck shell=bash source-path=SCRIPTDIR
# Only root can cap containers under Docker's systemd driver. It keeps the job's variables, and leaves no file of its own.
. ./common.sh
slowed 'image: "localhost/box:1", ports: [80], volumes: ["./www:/www"], command: [httpd, -f, -h, /www]' 'profile: false'

play 1
grep -q 'no  containers .*sudo -E env "PATH=' ~/log
grep -q 'the gate runs as root' ~/log
commented ': regression'
[ -z "$(find ~ -user root)" ]
[ -z "$(docker ps -aq)" ]
