#!/bin/bash
# Process 1 of the switch that the nodes plug into. It has no uplink.
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }

ip link add switch type bridge
ip link set switch up

read -r outer_pid _ </proc/self/stat
echo "$outer_pid"
read -r _ || true
