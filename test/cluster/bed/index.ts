export { startApiServer, type ApiServer } from './api-server';
export { startControlPlanes, type ControlPlane } from './control-plane';
export { eventually } from './eventually';
export { destroyAll, type Host } from './host';
export type { Job, Result } from './job';
export { CONFIG, PLUGIN_DIR } from './kubeadm-config';
export { CHECKOUT } from './paths';
export { inMountNamespace, openSandbox } from './sandbox';
export { OLD_VERSION, tool, VERSION } from './tools';
