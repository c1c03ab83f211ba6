import type { Host } from '../host/host';
import { linesAt } from '../host/view';

export const FSTAB = '/etc/fstab';

export interface FstabEntry {
  source: string;
  point: string;
  type: string;
  options: string[];
  line: number;
}

export function readFstab(host: Host): FstabEntry[] {
  return linesAt(host, FSTAB).flatMap((text, index) => {
    const [source = '', point = '', type = '', options = ''] = text.trim().split(/\s+/);
    const isEntry = point !== '' && !source.startsWith('#');
    return isEntry ? [{ source, point, type, options: options.split(','), line: index + 1 }] : [];
  });
}
