#!/bin/bash
# Runs one node until standard input closes, as it does however the tests end, and then removes it.
set -euo pipefail
source "$(dirname "$0")/cgroups.sh"

remove_node() {
  kill -KILL "$node" 2>/dev/null || true
  wait "$node" 2>/dev/null || true
  remove_cgroups "$SLOT"
  rm -rf --one-file-system "${STATE:?}"
}

# Descriptor 3 is the machine's lock. It stays here, so that the next run waits for the removal.
(
  enter_cgroups "$SLOT"
  exec setpriv --pdeathsig KILL \
    unshare --mount --net --pid --uts --ipc --cgroup --kill-child bash "$(dirname "$0")/boot.sh"
) </dev/null 3>&- &
node=$!
trap remove_node EXIT

# Leaving the output to the node lets the caller see it close when the boot fails.
exec >/dev/null
read -r _ || true
