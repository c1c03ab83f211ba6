// Installs the kubelet's stand-in on a sandbox node, and the images that it can run.
import { join } from 'node:path';
import type { Host } from './host';
import { ETCD_TAG } from './kubeadm-config';
import { KUBELET_LOG } from './kubelet/log';
import { IMAGES, STAND_IN } from './kubelet/paths';
import { CHECKOUT } from './paths';
import { debianEtcd, kubernetes } from './tools';

const SOURCE = join(CHECKOUT, 'test/cluster/bed/kubelet');
const UNITS = join(CHECKOUT, 'test/nodes/bed/rootfs/usr/lib/systemd/system');

/** Adds the images that a release's control plane needs. */
export async function loadImages(node: Host, version: string): Promise<void> {
  await node.must(
    `mkdir -p ${IMAGES}; ln -sf "$ETCD" ${IMAGES}/etcd:${ETCD_TAG}
     for name in kube-{apiserver,controller-manager,scheduler}; do ln -sf "$BIN/$name" ${IMAGES}/$name:v${version}; done`,
    { env: { BIN: await kubernetes(version), ETCD: await debianEtcd() } },
  );
}

/** A real kubelet runs only in a guest, so the one on disk does nothing but tell its version. */
export async function installKubelet(node: Host, version: string): Promise<void> {
  await node.changeUsr(
    `printf '#!/bin/sh\\necho Kubernetes v${version}\\n' | install /dev/stdin /usr/bin/kubelet`,
  );
}

/** The node also gets the kubelet's unit, as packages install it. It is read, and never run. */
export async function startStandIn(node: Host, version: string): Promise<void> {
  await node.must(
    `mkdir -p ${STAND_IN} /opt/bin; touch ${KUBELET_LOG}
     cp "$SOURCE/container.sh" ${STAND_IN}; install "$SOURCE/journalctl.sh" /opt/bin/journalctl
     install "$SOURCE/ctr.sh" /opt/bin/ctr; install -D /dev/null /run/containerd/containerd.sock
     "$ESBUILD" "$SOURCE/main.ts" --bundle --platform=node --log-level=warning --outfile=${STAND_IN}/kubelet.cjs \\
       --banner:js="process.title = 'kubelet';"`,
    {
      env: {
        SOURCE,
        ESBUILD: join(CHECKOUT, 'node_modules/.bin/esbuild'),
      },
    },
  );
  await node.changeUsr(`cp -r '${UNITS}'/kubelet.service* /usr/lib/systemd/system; systemctl enable kubelet`);
  await installKubelet(node, version);
  await loadImages(node, version);
  node.start(`exec node ${STAND_IN}/kubelet.cjs ${version} 2>${STAND_IN}/stderr`);
}
