#!/bin/bash
# Usage: make-disk.sh DEBIAN OS, in a directory whose `added` holds the programs, the images and the ssh key.
# Leaves `kernel`, `initrd`, `cmdline` and `blank.raw` there.
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }
scripts=$(dirname "$0")

cp -a "$1" root
rm -f root/etc/{hostname,resolv.conf,machine-id}
cp -r --no-preserve=mode "$scripts/../rootfs/." root
cp -rl added/. root
mkdir -p root/etc/kubernetes/manifests root/etc/kubeadm/patches root/opt/{bin,cni} root/root/.kube
cp -r root/usr/lib/cni root/opt/cni/bin
ln -s /opt/bin/{kubeadm,kubectl,kubelet,node} root/usr/bin
ln -s /etc/kubernetes/admin.conf root/root/.kube/config
# Without PAM, sshd refuses a locked account even its key.
chroot root usermod --password '*' root
chroot root systemctl --quiet --root=/ preset-all

if [ "$2" = ostree ]; then
  source "$scripts/deploy-ostree.sh"
else
  cp root/boot/vmlinuz-* kernel
  cp root/boot/initrd.img-* initrd
  echo 'root=/dev/vda rw' >cmdline
  mkfs.ext4 -q -d root blank.raw 20G
fi
rm -r root added
