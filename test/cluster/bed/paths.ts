import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const BED = 'test/cluster/bed';

// Searched for, so that a benchmark can bundle the bed into any folder of the checkout.
function checkoutAbove(directory: string): string {
  if (existsSync(join(directory, BED))) return realpathSync(directory);
  if (directory === '/') throw new Error(`${__dirname} is not inside the checkout`);
  return checkoutAbove(dirname(directory));
}

export const CHECKOUT = checkoutAbove(__dirname);
export const CACHE = resolve(process.env.KUBEADM_BED_CACHE || join(tmpdir(), 'kubeadm-patcher-bed'));
export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin';

export const script = (name: string): string => join(CHECKOUT, BED, 'scripts', name);
