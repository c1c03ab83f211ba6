import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writing } from './atomic-write';

/** A directory that only the caller can enter, and that is gone afterwards. */
export async function inPrivateDirectory<T>(action: (directory: string) => Promise<T>): Promise<T> {
  const directory = writing(tmpdir(), () => mkdtempSync(join(tmpdir(), 'kubeadm-patcher-')));
  try {
    return await action(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
