#!/bin/bash
# Usage: container.sh IMAGE [SOURCE TARGET ro|rw]... -- [NAME=VALUE]... COMMAND...
# Makes a root that holds an image's program and the given mounts, and runs COMMAND there. Its own errors go to 3.
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }
exec 4>&2 2>&3

bind() {
  if [ ! -e ".$2" ]; then
    if [ -d "$1" ]; then mkdir -p ".$2"; else install -D /dev/null ".$2"; fi
  fi
  # mount's own words for this depend on its version.
  [ ! -d "$1" ] || [ -d ".$2" ] || { echo "cannot mount $1 at $2: not a directory" >&2; exit 1; }
  mount -n --bind -o "$3" "$1" ".$2"
}

program=$(readlink "$1")
shift
mount -n -t tmpfs -o size=64m,mode=755 container /mnt
cd /mnt
mkdir proc tmp
mount -n -t proc proc proc
bind "$program" "/bin/${program##*/}" ro
for library in /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/libc.so.6; do bind $library $library ro; done
bind /dev /dev rw
bind /etc/hosts /etc/hosts ro
while [ "$1" != -- ]; do
  bind "$1" "$2" "$3"
  shift 3
done
shift
exec env --ignore-environment "$@" 2>&4 3>&- 4>&-
