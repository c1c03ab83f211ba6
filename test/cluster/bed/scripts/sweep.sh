#!/bin/bash
# Removes what is left of every node. Only the holder of the machine's lock may run it.
set -euo pipefail
source "$(dirname "$0")/cgroups.sh"

remove_cgroups
rm -rf --one-file-system "${CACHE:?}/nodes"
