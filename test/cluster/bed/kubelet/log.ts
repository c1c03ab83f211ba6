// The stand-in's own log, in klog's format after a time in seconds.
import { appendFileSync } from 'node:fs';

export const KUBELET_LOG = '/run/kubelet.log';

export function logError(message: string, error: unknown, fields: Record<string, string> = {}): void {
  const now = new Date();
  const stamp = now.toISOString().slice(5, -1).replace('-', '').replace('T', ' ');
  const err = error instanceof Error ? error.message : String(error);
  const pairs = Object.entries({ err, ...fields }).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  const line = `E${stamp} ${process.pid} kubelet:0] "${message}" ${pairs.join(' ')}`;
  appendFileSync(KUBELET_LOG, `${now.getTime() / 1000} ${line}\n`);
}
