#!/bin/bash
# Process 1 of a sandbox: the machine's files, but all that is written goes to one tmpfs, which ends with the sandbox.
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }
source "$(dirname "$0")/install-command.sh"

read -r outer_pid _ </proc/self/stat
memory=/dev/shm
layers=$memory/layers
root=$memory/root
mount -n -t tmpfs -o "size=$SIZE,mode=1777" sandbox $memory
mkdir $layers $root $memory/{run,dev}

# The kernel frees the loop device with its last mount.
if [ "$STORAGE" = disk ]; then
  truncate --size="$SIZE" $memory/disk.img
  mkfs.ext4 -q -O ^has_journal $memory/disk.img
  mount -n -o loop,noinit_itable $memory/disk.img $layers
fi

# An overlay leaves out what is mounted below it, and any of these may be a filesystem of its own.
count=0
for directory in / /etc /home /opt /usr /var /tmp "$CHECKOUT" "$CACHE" "$(dirname "$NODE_BINARY")" "$TEMPORARY"; do
  [[ $directory = /usr/* ]] && continue
  layer=$layers/$((count++))
  mkdir -p $layer $layer.work "$root$directory"
  chmod --reference="$directory" $layer
  mount -n -t overlay overlay -o "lowerdir=$directory,upperdir=$layer,workdir=$layer.work" "$root$directory"
done
if [ "$STORAGE" = disk ]; then
  mkdir -p $layers/disk $root/disk
  mount -n --bind $layers/disk $root/disk
fi

cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} $memory/dev
mkdir $memory/dev/{pts,shm}
ln -s pts/ptmx $memory/dev/ptmx
mount -n --bind $memory/dev $root/dev
mount -n -t devpts -o ptmxmode=666 devpts $root/dev/pts
mount -n --bind $memory $root$memory
[ "$STORAGE" = memory ] || mount -n --bind $layers $root$layers
mount -n --bind $memory/run $root/run
mount -n --rbind /sys $root/sys
mount -n -t proc proc $root/proc
# The machine's own cgroups and swap must not decide a test.
mount -n -t tmpfs cgroups $root/sys/fs/cgroup
echo 'Filename Type Size Used Priority' >$memory/swaps
mount -n --bind $memory/swaps $root/proc/swaps
: >$root/etc/fstab
cd $root
pivot_root . .
umount -n --lazy .
cd /

rm -rf /etc/kubernetes /var/lib/kubelet /usr/libexec/kubernetes
install_command
[ "$USR" = writable ] || mount -o remount,bind,ro /usr

# kubeadm wants an address and a default route, though they lead nowhere.
hostname "$NAME"
ip link add eth0 type veth peer name cable
ip address add "$ADDRESS/24" dev eth0
for link in lo cable eth0; do ip link set $link up; done
ip route add default via "${ADDRESS%.*}.1"

echo "$outer_pid"
read -r _ || true
