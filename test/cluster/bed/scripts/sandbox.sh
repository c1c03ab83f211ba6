#!/bin/bash
# Process 1 of a sandbox: the machine's files, but what kubeadm writes is kept in memory and thrown away.
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }
source "$(dirname "$0")/install-command.sh"

read -r outer_pid _ </proc/self/stat
mount -n -t proc proc /proc
mount -n -t tmpfs -o mode=755 run /run
for layer in etc home opt usr var; do
  mkdir -p /run/layers/$layer{,.work}
  mount -t overlay overlay -o "lowerdir=/$layer,upperdir=/run/layers/$layer,workdir=/run/layers/$layer.work" "/$layer"
done
rm -rf /etc/kubernetes /var/lib/kubelet /usr/libexec/kubernetes
install_command
[ "$USR" = writable ] || mount -o remount,bind,ro /usr

# kubeadm wants an address and a default route, though they lead nowhere.
hostname node1
ip link add eth0 type veth peer name nowhere
ip address add "$ADDRESS/24" dev eth0
for link in lo nowhere eth0; do ip link set $link up; done
ip route add default via "${ADDRESS%.*}.1"

echo "$outer_pid"
read -r _ || true
