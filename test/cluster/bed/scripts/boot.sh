#!/bin/bash
# Process 1 of a node: builds its root filesystem and becomes systemd. node.ts sets the variables.
set -euo pipefail
[ $$ = 1 ] || { echo 'needs namespaces of its own' >&2; exit 2; }
BED=$CHECKOUT/test/cluster/bed
ROOT=$STATE/root
source "$BED/scripts/install-command.sh"

plug_in() {
  hostname "$NAME"
  ip link add eth0 type veth peer name "port$SLOT" netns "$SWITCH"
  nsenter --net="$SWITCH" ip link set "port$SLOT" master switch up
  ip address add "$ADDRESS/24" dev eth0
  ip link set lo up
  ip link set eth0 up
  # Nothing answers there, but kubeadm picks its address by the default route.
  ip route add default via "${ADDRESS%.*}.1"
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

share() { # DIRECTORY: read-only, at the same path as on the machine
  mkdir -p "$ROOT$1"
  mount --bind -o ro "$1" "$ROOT$1"
}

mount_root() {
  mkdir -p "$ROOT"
  mount --bind "$ROOT" "$ROOT"
  mkdir -p "$ROOT"/{dev,etc,home,mnt,opt,proc,root,run,srv,sys,usr,var/{lib,log/units}}
  mkdir -m 1777 "$ROOT"/{tmp,var/tmp}
  cp -P /{bin,sbin,lib,lib64} "$ROOT"
  ln -s ../run "$ROOT/var/run"
  for layer in usr etc; do
    mkdir "$STATE/$layer"{,.work}
    mount -t overlay overlay -o "lowerdir=/$layer,upperdir=$STATE/$layer,workdir=$STATE/$layer.work" "$ROOT/$layer"
  done
  mount -t tmpfs -o mode=755 run "$ROOT/run"
  mount --bind "$LOGS" "$ROOT/var/log/units"

  share "$CHECKOUT"
  share "$CACHE"
  [[ $NODE_BINARY = /usr/* ]] || share "$(dirname "$NODE_BINARY" | sed 's#/bin$##')"
}

mount_kernel_filesystems() {
  mount -t tmpfs -o mode=755 dev "$ROOT/dev"
  cp -a /dev/{null,zero,full,random,urandom,tty} "$ROOT/dev"
  for silenced in console kmsg; do cp -a /dev/null "$ROOT/dev/$silenced"; done
  ln -s /proc/self/fd "$ROOT/dev/fd"

  mount -t sysfs -o ro sysfs "$ROOT/sys"
  mount -t cgroup2 cgroup2 "$ROOT/sys/fs/cgroup"

  # Only the network's tunables are the node's own.
  mount -t proc proc "$ROOT/proc"
  mount --bind -o ro "$ROOT/proc/sys" "$ROOT/proc/sys"
  mount --bind /proc/sys/net "$ROOT/proc/sys/net"
  # The kubelet sets these for the whole machine unless it finds the values that it wants.
  for pair in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    local key=${pair%=*}
    echo "${pair#*=}" >"$STATE/${key##*/}"
    mount --bind "$STATE/${key##*/}" "$ROOT/proc/sys/$key"
  done
}

enter_root() {
  cd "$ROOT"
  pivot_root . mnt
  cd /
  umount --lazy /mnt
}

forget_machine() {
  rm -rf {/etc,/usr/lib,/usr/local/lib}/systemd/system{,-generators,-environment-generators} \
    /etc/{kubernetes,containerd,cni,hostname,hosts,resolv.conf,machine-id} /usr/libexec/kubernetes \
    /usr/{,local/}{,s}bin/{kubeadm,kubectl,kubelet,containerd,containerd-shim-runc-v2,ctr,runc}
  echo "$NAME" >/etc/hostname
  printf '127.0.0.1 localhost\n%s %s\n' "$ADDRESS" "$NAME" >/etc/hosts
  tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
}

install_software() {
  cp -r "$BED/rootfs/." /
  for target in sysinit basic paths sockets timers local-fs local-fs-pre network-online shutdown umount; do
    printf '[Unit]\nDefaultDependencies=no\n' >"/usr/lib/systemd/system/$target.target"
  done
  mkdir -p /etc/{kubernetes/manifests,systemd/system} /opt/{bin,cni/bin} /root/.kube
  ln -s /etc/kubernetes/admin.conf /root/.kube/config
  cp "$RUNTIME"/usr/lib/cni/{ptp,host-local,loopback} /opt/cni/bin
  ln -s "$RUNTIME"/usr/bin/{containerd-shim-runc-v2,ctr} /opt/bin/{kubeadm,kubectl} /usr/bin
  ln -s "$RUNTIME"/usr/{bin/containerd,sbin/runc} /usr/lib/bed
  install_command
}

read -r outer_pid _ </proc/self/stat
plug_in
mount_root
mount_kernel_filesystems
enter_root
forget_machine
install_software
bash --norc -euo pipefail -c "$BEFORE_BOOT" >&2
[ "$USR" = writable ] || mount -o remount,bind,ro /usr
# Volumes that the kubelet mounts must reach containerd, but their views of the cgroups must not spread.
mount --make-rshared /
mount --make-rprivate /sys

echo "$outer_pid"
exec env -i container=bed /usr/bin/setpriv --bounding-set=-sys_boot,-sys_time,-sys_module,-sys_rawio \
  /usr/lib/systemd/systemd --system --unit=multi-user.target --log-target=null &>/dev/null
