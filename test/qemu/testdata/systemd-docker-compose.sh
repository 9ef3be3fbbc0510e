# shellcheck shell=sh source-path=SCRIPTDIR
# The same engine, with the further parts of compose's specification.
. /work/check.sh

start_docker systemd
check hooks tests guest ServiceHooks
check readiness tests guest ServiceReadiness
check binds tests guest ServiceBinds
if docker buildx version >/dev/null 2>&1; then
  export BUILDKIT=1
fi
check bases tests guest ServiceBases
