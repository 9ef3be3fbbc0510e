# shellcheck shell=bash
# What the cases of scripts/test-action share.
set -euo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"' ERR
export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL}=test

# slowed PROCESS [SETTING]: enters a shallow clone whose last commit has made that process's answers much slower.
slowed() {
  git init -qb main ~/origin
  cd ~/origin
  mkdir -p www/cgi-bin
  printf '#!/bin/sh\necho; echo hello\n' >www/cgi-bin/page
  chmod +x www/cgi-bin/page
  cat >perfcage.yaml <<END
limits: {cpu: 100%, memory: 128M}
build: [only-on-the-jobs-path]
processes: [{name: api, stop_grace: 0, ready: {stable: 0}, $1}]
load: {concurrency: 2, warmup: 0s, duration: 2s, http: "http://\${api.addr}/cgi-bin/page"}
compare: {gates: [p50 +20%], budget: 10m}
${2:-}
END
  git add -A
  git commit -qm base
  sed -i 's/^echo;/sleep 1; echo;/' www/cgi-bin/page
  git commit -qam slower
  git clone -q --depth=1 "file://$PWD" ~/checkout
  cd ~/checkout
  mkdir ~/bin
  # shellcheck disable=SC2016
  printf '#!/bin/sh\n[ "$PYTHONPATH" = kept ]\n' >~/bin/only-on-the-jobs-path
  chmod +x ~/bin/*
  export PATH=~/bin:$PATH PYTHONPATH=kept
}

# play CODE INPUT...: plays the action into ~/log, and wants that exit code.
play() {
  local status=0
  runner scenario=perfcage.yaml "${@:2}" 2>&1 | tee ~/log || status=$?
  [ "$status" = "$1" ]
}

commented() { jq -e --arg text "$1" 'length == 1 and (.[0].body | contains($text))' ~/runner/comments.json; }
