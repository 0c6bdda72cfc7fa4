# This starts the shell in which a page of the manual is run. The test reads the files in $MANUAL.
set -Eeuo pipefail

# Bash goes on after a failure inside "export A=$(…)" or before "&&", so each failure is also written down.
failed() {
  echo "exit status $1: $2" >>"$MANUAL/failures"
  return "$1"
}
trap 'echo "exit status $?: $BASH_COMMAND" >>"$MANUAL/failures"' ERR

# An HTTP error is a failure, though the page does not clutter its commands with the flag for that.
curl() {
  local fail=--fail-with-body argument
  for argument; do
    if [[ $argument =~ ^(--fail|-[a-zA-Z]*f[a-zA-Z]*)$ ]]; then fail=--fail; fi
  done
  command curl --silent --show-error "$fail" "$@" || failed $? "curl $*"
}

# A reader gives "sluice serve" a terminal of its own. Here it takes the place of the server that was running,
# at the same address, and returns once the new one answers.
sluice() {
  if [[ ${1-} != serve || $* == *--help* ]]; then
    command sluice "$@" || failed $? "sluice $*"
    return
  fi
  stop_server
  SLUICE_LISTEN=$MANUAL_ADDRESS "$(type -P sluice)" "$@" &
  echo $! >"$MANUAL/server"
  until command curl --silent --output /dev/null "http://$MANUAL_ADDRESS/readyz"; do
    kill -0 $! 2>/dev/null || failed 1 "sluice $*" || return
    sleep 0.02
  done
}

stop_server() {
  [[ -e $MANUAL/server ]] || return 0
  local server
  server=$(<"$MANUAL/server")
  rm "$MANUAL/server"
  kill "$server" 2>/dev/null || return 0
  wait "$server" 2>/dev/null || true
}
