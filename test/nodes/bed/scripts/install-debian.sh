#!/bin/bash
# Usage: install-debian.sh ROOT OS
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }

packages=(
  linux-image-cloud-amd64 systemd systemd-sysv udev dbus kmod mount e2fsprogs openssh-server
  iproute2 iptables conntrack procps curl ca-certificates strace libstdc++6
  containerd runc containernetworking-plugins etcd-server busybox-static
)
[ "$2" != ostree ] || packages+=(ostree ostree-boot dracut dracut-network ignition selinux-policy-default policycoreutils)

mmdebstrap --quiet --variant=essential --include="${packages[*]}" trixie "$1"
