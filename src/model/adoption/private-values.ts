// The settings that belong to one node, or that not every node may read.
import { textAt } from '../../data';
import { secretsIn } from '../../formats/secrets';
import type { ComponentName } from '../component';
import { isConfidential } from '../drift/describe';
import type { NamedSetting } from '../drift/settings';
import { factsOfSetting } from '../flags';

const KUBELET_NODE_FIELDS = ['providerID', 'podCIDR'];
const SECRET_NAME = /KEY|PASS|PWD|SECRET|TOKEN|CRED|AUTH|HEADER|COOKIE|SALT|SIGN|DSN|SAS|CONNECTION|PRIVATE/i;
// A long word of letters and digits is made by a machine.
const OPAQUE = /(?=[\w+=-]*\d)(?=[\w+=-]*[a-z])[\w+=-]{16,}|\b(bearer|basic) /i;

/** `identity` is the node's name and addresses. */
export function namesNode(
  component: ComponentName,
  setting: NamedSetting,
  identity: readonly string[],
): boolean {
  const text = JSON.stringify(setting.value);
  const occurs = (word: string): boolean =>
    new RegExp(`(?<![a-z\\d])${word.replace(/\W/g, '\\$&')}(?![a-z\\d])`, 'i').test(text);
  return (
    factsOfSetting(component, setting).scope !== undefined ||
    KUBELET_NODE_FIELDS.includes(setting.name) ||
    identity.some(occurs)
  );
}

/** It errs on the side of a secret: such a setting is still kept, in a patch. */
export function looksSecret(setting: NamedSetting): boolean {
  const { kind, key, value } = setting;
  const name = String(key.at(-1));
  if (kind === 'field' && isConfidential(setting)) return true;
  if (kind !== 'env') return secretsIn(`${name}=${JSON.stringify(value).replace(/^\[|]$/g, '')}`).length > 0;
  const text = textAt(value, 'value') ?? '';
  const isPlain =
    /^(|true|false)$/.test(text) || (text.startsWith('/') && /(FILE|DIR|PATH|CREDENTIALS)$/i.test(name));
  return !isPlain && (SECRET_NAME.test(name) || OPAQUE.test(text) || secretsIn(text).length > 0);
}
