#!/usr/bin/env bash
# Runs the stage scenarios on a caged reference cluster and gates them on their SLOs.
#
#   ./test.sh [go test flags]        for example -short, or -run TestPerf_CacheLocality
#
# The cap is PERF_CPU (400%) and PERF_MEM (8G); PERF_SLO_MULTIPLIER (1) relaxes time limits;
# runs are kept in PERF_ARTIFACTS (_artifacts); PERF_TIMEOUT (15m, or 40m with a base) bounds the whole.
# PERF_BASE_REF=origin/main also runs each stage against that revision, and fails on a regression.
# docs/reference.md lists the variables that size the stages.
#
# Exit status: 0 all passed, 1 a scenario failed or regressed, 2 bad input or no scenario ran,
# 3 no cap can be applied or a run is invalid, 130 interrupted.
set -euo pipefail

# guard copies its input so that no line acts as a CI command. $1 stands for the [ of a mark.
guard() {
  local line mark bracket=${1:-'\['}
  while IFS= read -r line || [[ $line ]]; do
    for mark in '##' '##vso' '##teamcity'; do line=${line//"${mark}["/"$mark$bracket"}; done
    line=${line//$'\r'/'\r'}
    [[ ! $line =~ ^([^[:alnum:]:\"]*:)(:.*) ]] || line=${BASH_REMATCH[1]}\\${BASH_REMATCH[2]}
    printf '%s\n' "$line"
  done
}
shopt -u patsub_replacement 2>/dev/null || true

# A closed or full output must change no exit status. SIGPIPE is caught, since children would inherit its being ignored.
trap : PIPE
say() { printf 'test.sh: %s\n' "$*" | guard >&2 || true; }
die() { say "$2"; exit "$1"; }

case ${1-} in
  -h | -help | --help) sed -n '2,/^set /s/^# \{0,1\}//p' "$0"; exit ;;
esac
command -v go >/dev/null || die 2 "go is not on the PATH; install it from https://go.dev/dl/"

timeout=15m
[[ ! ${PERF_BASE_REF-} ]] || timeout=40m
timeout=${PERF_TIMEOUT:-$timeout}
[[ $timeout =~ ^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$ ]] ||
  die 2 "PERF_TIMEOUT: \"$timeout\" is not a duration; write it as 90s, 15m or 1h30m"

# go test runs in the package's folder, so paths are made absolute here.
root=$(CDPATH='' cd -- "$(dirname -- "$(readlink -f -- "$0")")" && pwd)
export PERF_ARTIFACTS=${PERF_ARTIFACTS:-$root/_artifacts}
for name in PERF_ARTIFACTS PERF_LOCK PERF_JUNIT PERF_MARKDOWN PERF_BENCH PERF_CACHE; do
  [[ $name=${!name-} != PERF_CACHE=off ]] || continue
  [[ ${!name:-/} == /* ]] || export "$name=$PWD/${!name}"
done
cd "$root"

work=$(mktemp -d "${TMPDIR:-/tmp}/perfcage-test.XXXXXX")
trap 'trap "" INT TERM HUP; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP
export PERF_RUN=1 PERF_RUN_SHORT=1 PERF_RUN_LIST=$work/runs
: >"$PERF_RUN_LIST"
perfcage=$root/bin/perfcage

# The go command leaves its temporary folder behind when it is interrupted, so it is given ours.
[[ -x $perfcage ]] || say "building; the first time takes a few minutes"
GOTMPDIR=$work go build -buildvcs=false -o bin/ ./cmd/perfcage ./cmd/cluster || die 2 "the build failed"
export PERF_CLUSTER_BINARY=$root/bin/cluster
if [[ ${PERF_BASE_REF-} ]]; then
  say "building the base, $PERF_BASE_REF"
  export PERF_CLUSTER_BASE_BINARY=$work/base/cluster
  GOFLAGS="$(go env GOFLAGS) -buildvcs=false" "$perfcage" build-base -- "$PERF_BASE_REF" ./cmd/cluster "$PERF_CLUSTER_BASE_BINARY" ||
    die 2 "PERF_BASE_REF: there is no base to compare with, so nothing was started; unset it to judge the SLOs alone"
fi

# find_cgroup sets wrapper to the command under which a cap can be applied, if one is needed.
wrapper=()
find_cgroup() {
  local status=0 scope=(systemd-run --user --scope --quiet -p Delegate=yes)
  case ${PERF_UNCAPPED:-0} in
    0 | [Ff]alse | [Nn]o | [Oo]ff | FALSE | NO | OFF) ;;
    *) return ;; # A malformed value is reported by the tests.
  esac
  "$perfcage" doctor >"$work/doctor" 2>&1 || status=$?
  ((status != 0)) || return 0
  if ((status == 2)); then
    cat "$work/doctor" >&2 || true
    exit 2
  fi
  if "${scope[@]}" "$perfcage" doctor >/dev/null 2>&1; then
    wrapper=("${scope[@]}")
  elif ((EUID != 0)) && command -v sudo >/dev/null && sudo_works; then
    use_sudo
  else
    cat "$work/doctor" >&2 || true
    die 3 "no cap can be applied here, so nothing was started; PERF_UNCAPPED=1 runs without one"
  fi
}

sudo_works() {
  say "this user cannot create a cgroup; trying sudo"
  sudo "$perfcage" doctor >/dev/null
}

# use_sudo runs only the test binary as root. Everything is compiled as the user,
# and the same root shell hands the runs back, so that it needs no second password.
use_sudo() {
  local name variables=()
  mkdir -p "$PERF_ARTIFACTS" || die 2 "PERF_ARTIFACTS: cannot create $PERF_ARTIFACTS"
  for name in $(compgen -e); do
    case $name in
      PERF_* | WORKER_* | COORDINATOR_* | GOMAXPROCS | GOGC | GOMEMLIMIT | GODEBUG | TMPDIR | NO_COLOR) variables+=("$name=${!name}") ;;
    esac
  done
  # shellcheck disable=SC2016 # Root's shell expands these.
  wrapper=(sudo env "${variables[@]}" bash -c '
    (trap - INT; exec "$@") &
    trap "kill -TERM $! 2>/dev/null" TERM HUP
    trap : INT
    until wait $!; status=$?; ! kill -0 $! 2>/dev/null; do :; done
    chown -hRP --from=0 "$SUDO_UID:$SUDO_GID" "$PERF_ARTIFACTS"/TestPerf_* 2>/dev/null
    exit $status' bash)
}

find_cgroup

# go test starts the test binary through this file, which notes whom to signal.
# shellcheck disable=SC2016 # The file's own shell expands these.
{
  printf 'echo $$ >%q\nexec' "$work/pid"
  ((${#wrapper[@]} == 0)) || printf ' %q' "${wrapper[@]}"
  echo ' "$@"'
} >"$work/exec"

# Tables come as they are printed. go test's own progress lines are dropped, unless -v asks for them.
quiet() {
  local line gap=''
  while IFS= read -r line; do
    case $line in
      '=== '*) gap=$'\n' ;;
      *'--- PASS: '* | PASS | FAIL | 'ok  '* | FAIL$'\t'*[0-9]s | 'exit status '* | 'testing: warning: no tests'*) ;;
      *) printf '%s%s\n' "$gap" "${line#    }" && gap='' ;;
    esac
  done
}
filter=quiet summary_to=1 bracket=''
for argument; do
  case $argument in
    -v | -v=true) filter='cat' ;;
    -json | --json) filter='cat' summary_to=2 bracket='\u005b' ;; # Standard output then holds events alone.
  esac
done

mkfifo "$work/output"
# What cannot be shown is still read, or go test would die of it.
(trap '' INT TERM HUP PIPE; { { "$filter" | guard "$bracket"; } 2>/dev/null || true; cat >/dev/null; } <"$work/output") &
(trap - INT; GOTMPDIR=$work exec go test ./scenarios -v -count=1 -timeout "$timeout" -exec "bash '$work/exec'" "$@") >"$work/output" &
tests=$!

summarise() { { echo 2>/dev/null || true; "$perfcage" summary --list "$PERF_RUN_LIST"; } >&"$summary_to"; }

# Ctrl-C reaches the tests by itself. A signal sent to this script alone does not,
# so it is passed on if they have not ended after a moment.
interrupt() {
  trap '' INT TERM HUP
  for _ in {1..20}; do
    kill -0 "$tests" 2>/dev/null || break
    sleep 0.1
  done
  local binary
  binary=$(cat "$work/pid" 2>/dev/null || echo "$tests")
  kill -TERM "$binary" 2>/dev/null || true
  wait
  # A SIGTERM to the group ends go test at once, while the tests still write their reports.
  while [[ $(ps -o stat= -p "$binary" 2>/dev/null) == [^Z]* ]]; do sleep 0.1; done
  [[ ! -s $PERF_RUN_LIST ]] || summarise || true
  die 130 "interrupted"
}
trap interrupt INT TERM HUP
status=0
wait "$tests" || status=$?
wait
trap 'exit 130' INT TERM HUP

if [[ ! -s $PERF_RUN_LIST ]]; then
  ((status == 0)) || die 2 "no scenario ran"
  die 2 "no scenario ran: none matches \"$*\". These exist: $(sed -n 's/^func \(TestPerf_[A-Za-z0-9_]*\).*/\1/p' scenarios/*_test.go | paste -sd' ' -)"
fi
summarise
((status == 0)) || die 1 "every run passed, but a test failed; see above"
