import type { RequestOptions } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { listAt, parseJson, textAt } from '../data';
import type { Json } from '../data';
import { causeOf, errnoOf, PatcherError } from '../errors';
import { request } from '../http';
import type { Reply } from '../http';
import type { Credentials, KubeconfigChoice } from './kubeconfig';

const DEADLINE = 15_000;
const PAGE_DEADLINE = 30_000;
const PAGE_SIZE = 500;
// A million objects. Kubernetes supports 150,000 pods.
const MOST_PAGES = 2_000;
const MOST_ATTEMPTS = 4;
const LONGEST_PAUSE = 10_000;

export class ApiError extends PatcherError {
  /** `status` is absent if no answer came, and then a write may or may not have been made. */
  constructor(
    readonly status: number | undefined,
    message: string,
    remedy: string,
  ) {
    super('cluster', message, remedy);
  }
}

/** For `catch`: gives the API's failure as a value, and throws any other on. */
export function caught(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  throw error;
}

/** For `catch`: turns these answers into nothing, and throws the rest on. */
export function except(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ApiError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };
}

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  body?: Json;
  headers?: Record<string, string>;
  deadline?: number;
}

export interface Api {
  server: string;
  /** The certificates that its kubeconfig trusts, in PEM. */
  authority?(): Promise<string>;
  call(call: Call): Promise<Json>;
}

export async function connect(choice: KubeconfigChoice): Promise<Api> {
  const { loadCredentials } = await import('./kubeconfig');
  const credentials = loadCredentials(choice);
  if (typeof credentials !== 'string')
    return {
      server: credentials.server,
      authority: async () => String((await optionsOf(credentials)).ca ?? ''),
      call: (call) =>
        send(credentials, { ...call, deadline: choice.requestTimeout ?? call.deadline ?? DEADLINE }),
    };
  const message = `cannot use ${choice.kubeconfig ?? 'the kubeconfig'}: ${credentials}`;
  throw new ApiError(undefined, message, 'Run as root, name another with --kubeconfig, or use --offline.');
}

export function get(api: Api, path: string): Promise<Json> {
  return api.call({ method: 'GET', path });
}

/** What `pick` makes of each page, so that memory does not grow with the cluster. */
export async function listOf<T>(
  api: Api,
  path: string,
  headers: Record<string, string>,
  pick: (page: Json) => T[],
): Promise<T[]> {
  let [picked, token, restarts] = [new Array<T>(), '', 0];
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const query = new URLSearchParams({
      limit: String(PAGE_SIZE),
      ...(token && { continue: token }),
    }).toString();
    const call = {
      method: 'GET',
      path: `${path}${path.includes('?') ? '&' : '?'}${query}`,
      headers,
      deadline: PAGE_DEADLINE,
    } as const;
    // After a 410, the state that the first pages showed has been compacted away.
    const page = await api.call(call).catch(token && restarts < MOST_ATTEMPTS ? except(410) : undefined);
    if (page === undefined) [picked, token, restarts] = [[], '', restarts + 1];
    else {
      picked.push(...pick(page));
      token = textAt(page, 'metadata', 'continue') ?? '';
      if (token === '') return picked;
    }
  }
  throw new ApiError(
    200,
    `the list ${path.replace(/\?.*/, '')} has not ended after ${MOST_PAGES} pages`,
    'Check the API server, and any proxy in front of it.',
  );
}

export function collect<T>(api: Api, path: string, pick: (item: Json) => T[]): Promise<T[]> {
  return listOf(api, path, {}, (page) => listAt(page, 'items').flatMap(pick));
}

/** Nothing has been sent if this fails, so it counts as a refusal. */
function optionsOf(credentials: Credentials): Promise<RequestOptions> {
  return credentials.requestOptions().catch((error: unknown) => {
    throw new ApiError(
      401,
      `the kubeconfig does not work: ${causeOf(error)}`,
      'Correct that, until kubectl works with it.',
    );
  });
}

async function send(credentials: Credentials, call: Call): Promise<Json> {
  for (let attempt = 1; ; attempt++) {
    const reply = await exchange(credentials, await optionsOf(credentials), call).catch((error: unknown) => ({
      error,
    }));
    if (attempt < MOST_ATTEMPTS && isWorthRetrying(call, reply)) {
      const asked = 'error' in reply ? undefined : reply.retryAfter;
      await sleep(Math.min(asked === undefined ? 100 * 2 ** attempt : asked * 1000, LONGEST_PAUSE));
      continue;
    }
    if ('error' in reply) throw unreachable(credentials, reply.error);
    const data = parseJson(reply.body);
    if (reply.status < 300 && data !== undefined) return data;
    throw refusal(credentials, reply.status, textAt(data, 'message'));
  }
}

async function exchange(credentials: Credentials, options: RequestOptions, call: Call): Promise<Reply> {
  const { method, path, body, deadline = DEADLINE } = call;
  const headers = {
    ...Object.fromEntries(Object.entries(options.headers ?? {})),
    'User-Agent': 'kubeadm-patcher',
    Accept: 'application/json',
    'Content-Type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    ...call.headers,
  };
  // A server behind a proxy may have a path of its own.
  const url = new URL(credentials.server.replace(/\/$/, '') + path);
  return request(
    url,
    { ...options, method, headers },
    deadline,
    body === undefined ? body : JSON.stringify(body),
  );
}

// A 429 says that nothing was done. After any other failure, a write may have been made.
function isWorthRetrying({ method }: Call, reply: Reply | { error: unknown }): boolean {
  if ('error' in reply) return method === 'GET' && errnoOf(reply.error) === 'ECONNRESET';
  return reply.status === 429 || (method === 'GET' && reply.status >= 500);
}

const RENEW = 'Renew it with `kubeadm certs renew`, then run the command again.';

function unreachable({ server }: Credentials, error: unknown): ApiError {
  const { host } = new URL(server);
  if (errnoOf(error) === 'CERT_HAS_EXPIRED') {
    return new ApiError(undefined, `the certificate of the API server at ${host} has expired`, RENEW);
  }
  const message = `the API server at ${host} is unreachable: ${causeOf(error) || (errnoOf(error) ?? '')}`;
  return new ApiError(
    undefined,
    message,
    'Run the command again once it answers. If it is only slow, raise --request-timeout.',
  );
}

function refusal(credentials: Credentials, status: number, said: string | undefined): ApiError {
  const expiry = status === 401 ? credentials.expiry() : undefined;
  if (expiry) return new ApiError(status, `Unauthorized: the client certificate expired on ${expiry}`, RENEW);
  const remedy = 'Use --kubeconfig with credentials that have this permission.';
  if (status === 401)
    return new ApiError(status, 'Unauthorized: the API server rejects these credentials', remedy);
  if (status === 403) return new ApiError(status, `Forbidden: ${said ?? 'permission denied'}`, remedy);
  const message = `the API server answered ${status}: ${said ?? 'the reply is not JSON'}`;
  return new ApiError(status, message, 'Run the command again once it is healthy.');
}
