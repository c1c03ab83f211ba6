# shellcheck shell=bash
# The memory hierarchy is left out, so that a node stays inside its caller's memory limit.
HIERARCHIES=(cpu cpuacct cpuset devices freezer blkio pids unified)
CGROUP=kubeadm-patcher-bed

enter_cgroups() { # SLOT
  local hierarchy directory
  for hierarchy in "${HIERARCHIES[@]}"; do
    for directory in /sys/fs/cgroup/$hierarchy/$CGROUP{,/$1}; do
      mkdir -p "$directory"
      [ "$hierarchy" != cpuset ] || cp /sys/fs/cgroup/cpuset/cpuset.{cpus,mems} "$directory"
    done
    echo $BASHPID >"$directory/cgroup.procs"
  done
}

remove_cgroups() { # [SLOT]
  local hierarchy directory
  for hierarchy in "${HIERARCHIES[@]}"; do
    directory=/sys/fs/cgroup/$hierarchy/$CGROUP/${1:-}
    # A cgroup stays busy until the kernel has finished with its last process.
    for _ in {1..100}; do
      [ -d "$directory" ] || break
      find "$directory" -depth -type d -exec rmdir {} + 2>/dev/null || sleep .1
    done
  done
}
