import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'kubeadm-patcher-')));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Makes a root from `directory/`, `file` and `link -> target`. */
export function treeOf(entries: string[]): string {
  const root = mkdtempSync(join(scratch, 'root-'));
  for (const entry of entries) {
    const [name = '', target] = entry.split(' -> ');
    const path = join(root, name);
    mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true });
    if (target) symlinkSync(target, path);
    else if (!name.endsWith('/')) writeFileSync(path, name);
  }
  return root;
}

/** Makes mountinfo from lines of `id parent point options type [superblock options]`. */
export function mountinfoOf(lines: string[]): string {
  return lines
    .map((line) => {
      const [id, parent, point, options, type, superblock = 'rw'] = line.split(' ');
      return `${id} ${parent} 8:1 / ${point} ${options} shared:1 - ${type} /dev/sda ${superblock}\n`;
    })
    .join('');
}
