// A kubeconfig's credential plugin, run as kubectl runs it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { listAt, parseJson, textAt, valueAt } from '../data';
import type { Json } from '../data';
import { causeOf, errnoOf } from '../errors';

const DEADLINE = 60_000;
// A person may have to find a browser, or a security key.
const INTERACTIVE_DEADLINE = 5 * 60_000;

export interface PluginCredential {
  token: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  expires: number;
}

export interface Plugin {
  /** The kubeconfig's `exec`. */
  exec: Json;
  /** Of the kubeconfig that names it. */
  directory: string;
  /** For a plugin that asks for it. */
  cluster: Json;
}

/** Runs the plugin once for all requests, and again only when its credential has expired. */
export function credentialSource(plugin: Plugin): () => Promise<PluginCredential> {
  let latest: Promise<PluginCredential> | undefined;
  return async () => {
    const known = (latest ??= runPlugin(plugin));
    if ((await known).expires > Date.now()) return known;
    if (latest === known) latest = runPlugin(plugin);
    return latest;
  };
}

async function runPlugin({ exec, directory, cluster }: Plugin): Promise<PluginCredential> {
  const command = textAt(exec, 'command') ?? '';
  const failure = (cause: string): Error => new Error(`its credential plugin ${command} ${cause}`);
  const mode = textAt(exec, 'interactiveMode');
  const interactive = mode !== 'Never' && isatty(0);
  if (mode === 'Always' && !interactive) throw failure('needs a terminal');
  const apiVersion = textAt(exec, 'apiVersion') ?? '';
  const spec = { interactive, ...(valueAt(exec, ['provideClusterInfo']) === true && { cluster }) };
  const env = {
    ...process.env,
    ...Object.fromEntries(
      listAt(exec, 'env').map((each) => [textAt(each, 'name') ?? '', textAt(each, 'value') ?? '']),
    ),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
  };
  const deadline = interactive ? INTERACTIVE_DEADLINE : DEADLINE;
  const signal = AbortSignal.timeout(deadline);
  const args = listAt(exec, 'args').map((arg) => textAt(arg) ?? JSON.stringify(arg));
  // Its prompts go to standard error.
  const child = spawn(command.includes('/') ? resolve(directory, command) : command, args, {
    env,
    signal,
    killSignal: 'SIGKILL',
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    child.stdout.destroy();
    if (signal.aborted) throw failure(`gave no answer within ${deadline / 1000} s`);
    const hint = textAt(exec, 'installHint')?.trim();
    throw failure(
      errnoOf(error) === 'ENOENT'
        ? `is not installed${hint ? `. ${hint}` : ''}`
        : `cannot be run: ${causeOf(error)}`,
    );
  });
  if (child.exitCode !== 0) throw failure(`ended with ${child.exitCode ?? child.signalCode ?? 'no status'}`);
  const reply = parseJson(output);
  const status = (key: string): string | undefined => textAt(reply, 'status', key);
  const [token, cert, key] = [status('token'), status('clientCertificateData'), status('clientKeyData')];
  if (textAt(reply, 'apiVersion') !== apiVersion || !(token ?? (cert && key)))
    throw failure(`printed no ExecCredential of ${apiVersion} with a token or a certificate`);
  return { token, cert, key, expires: Date.parse(status('expirationTimestamp') ?? '') || Infinity };
}
