// Edits to a manifest, in the layout that kubeadm writes.
import { edited, lines } from './nodes';

/** They follow the last of kubeadm's own. */
export const withFlags = (manifest: string, ...flags: string[]) =>
  edited(manifest, '    image: ', `${lines(...flags.map((flag) => `    - ${flag}`))}    image: `);

export const withVariable = (manifest: string, name: string, value: string) =>
  edited(manifest, '    image: ', `    env: [{name: ${name}, value: '${value}'}]\n    image: `);

export interface Volume {
  name: string;
  path: string;
  type?: string;
  mountPath?: string;
  isWritable?: boolean;
}

/** kubeadm sorts mounts and volumes by name. */
export function withVolume(
  manifest: string,
  { name, path, type = 'DirectoryOrCreate', mountPath = path, isWritable }: Volume,
) {
  const insert = (text: string, entries: RegExp, end: string, entry: string) => {
    const next = [...text.matchAll(entries)].find(([, other = '']) => other > name)?.[0] ?? end;
    return edited(text, next, entry + next);
  };
  const mount = lines(
    `    - mountPath: ${mountPath}`,
    `      name: ${name}`,
    ...(isWritable ? [] : ['      readOnly: true']),
  );
  const volume = lines('  - hostPath:', `      path: ${path}`, `      type: ${type}`, `    name: ${name}`);
  const mounted = insert(manifest, / {4}- mountPath: .*\n {6}name: (.*)\n/g, '  hostNetwork', mount);
  return insert(mounted, / {2}- hostPath:\n.*\n.*\n {4}name: (.*)\n/g, 'status: {}', volume);
}
