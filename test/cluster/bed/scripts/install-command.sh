# shellcheck shell=bash
# Puts this checkout's kubeadm-patcher, and the Node.js that runs the tests, on the PATH of shells and units.
install_command() {
  [ "$NODE_BINARY" -ef /usr/local/bin/node ] || ln -sf "$NODE_BINARY" /usr/local/bin/node
  rm -f /usr/{,local/}bin/kubeadm-patcher
  printf '#!/bin/bash\nexec %q %q "$@"\n' "$NODE_BINARY" "$CHECKOUT/bin/kubeadm-patcher.js" >/usr/bin/kubeadm-patcher
  chmod +x /usr/bin/kubeadm-patcher
}
