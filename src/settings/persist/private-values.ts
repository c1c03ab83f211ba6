// The settings that belong to one node, or that not every node may read.
import { textAt } from '../../data';
import { hasPrivateUrl, secretsIn } from '../../formats/secrets';
import { entryOf } from '../../kubeadm/accepted';
import type { ComponentName } from '../../kubeadm/components';
import { isConfidential } from '../describe';
import { factsOfSetting, flagSetBy } from '../setting';
import type { Setting } from '../setting';

const KUBELET_NODE_FIELDS = ['providerID', 'podCIDR'];

/** Those of Go, of its HTTP and TLS libraries, and of Kubernetes. No list of secret names is complete. */
const HARMLESS_VARIABLE = new RegExp(
  `^(${[
    'GO(DEBUG|GC|MAXPROCS|MEMLIMIT|TRACEBACK)',
    '(HTTPS?|NO)_PROXY|(https?|no)_proxy',
    'AWS_(DEFAULT_)?REGION',
    'DISABLE_HTTP2|HTTP2_(PING|READ_IDLE)_TIMEOUT_SECONDS',
    String.raw`KUBE_FEATURE_\w+`,
    'ETCD_UNSUPPORTED_ARCH',
    'TZ',
  ].join('|')})$`,
);

/** These name a file, which may hold a secret, and are none themselves. */
const PATH_VARIABLE =
  /^(SSL_CERT_(DIR|FILE)|GOOGLE_APPLICATION_CREDENTIALS|AWS_(CONFIG|SHARED_CREDENTIALS)_FILE)$/;

/** `identity` is the node's name and addresses. */
export function namesNode(component: ComponentName, setting: Setting, identity: readonly string[]): boolean {
  return (
    factsOfSetting(component, setting).scope !== undefined ||
    KUBELET_NODE_FIELDS.includes(setting.name) ||
    mentions(JSON.stringify(setting.value), identity)
  );
}

export function mentions(text: string, words: readonly string[]): boolean {
  return words.some((word) =>
    new RegExp(`(?<![a-z\\d])${word.replace(/\W/g, '\\$&')}(?![a-z\\d])`, 'i').test(text),
  );
}

/** It errs on the side of a secret: such a setting is still kept, in a patch. */
export function mayBeSecret(component: ComponentName, setting: Setting): boolean {
  const { kind, key, value } = setting;
  if (kind === 'field' && isConfidential(setting)) return true;
  const name = String(key.at(-1));
  const text = kind === 'env' ? (textAt(value, 'value') ?? '') : JSON.stringify(value).replace(/^\[|]$/g, '');
  if (text === '' || (PATH_VARIABLE.test(name) && text.startsWith('/'))) return false;
  const flag = flagSetBy(component, setting);
  const isKnown =
    HARMLESS_VARIABLE.test(name) || (flag !== undefined && entryOf('flag', component, flag) !== undefined);
  // A proxy may be written without its scheme.
  if (kind === 'env' && (!isKnown || text.includes('@'))) return true;
  return hasPrivateUrl(text) || secretsIn(`${name}=${text}`).length > 0;
}
