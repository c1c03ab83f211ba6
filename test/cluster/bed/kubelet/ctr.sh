#!/bin/bash
# The stand-in's containers, through the part of ctr's command line that a rehearsal uses.
# Each run is noted in /run/ctr.log.
set -euo pipefail
home=/opt/stand-in
fail() { echo "ctr: $*" >&2; exit 1; }

while [[ $1 = --* ]]; do shift; done
case "$1 $2" in
'images list') ls $home/images | sed 's#^#bed.test/#'; exit ;;
'containers list') exit ;;
run\ *) shift ;;
*) fail "the stand-in has no $1 $2" ;;
esac

scratch=$(mktemp -d /run/ctr.XXXXXX)
trap 'rm -rf $scratch' EXIT
mounts=() variables=()
for (( ; $# > 0; )); do
  case $1 in
  --with-ns=pid:*) namespace=${1#*:} ;;
  --env-file=*) mapfile -t variables <"${1#*=}" ;;
  --mount=type=tmpfs,*) mounts+=("$(mktemp -dp "$scratch")" "${1#*,dst=}" rw) ;;
  --mount=*)
    [[ $1 =~ ,src=([^,]*),dst=([^,]*),options=rbind:(r[ow])$ ]] || fail "cannot read $1"
    mounts+=("${BASH_REMATCH[@]:1}")
    ;;
  --*) ;;
  *) break ;;
  esac
  shift
done
image=$home/images/${1#bed.test/}
[ -e "$image" ] || fail "image \"$1\": not found"
echo "$1" >>/run/ctr.log
shift 2

status=0
nsenter --pid="$namespace" unshare --mount --net --pid --kill-child \
  bash --norc -c 'ip link set lo up; exec bash --norc "$@"' - $home/container.sh "$image" "${mounts[@]}" -- \
  PATH=/bin "${variables[@]}" /usr/sbin/chroot . "$@" 3>"$scratch/failure" || status=$?
[ ! -s "$scratch/failure" ] || fail "$(<"$scratch/failure")"
exit $status
