import type { RequestOptions } from 'node:https';

export interface Reply {
  status: number;
  body: string;
  /** In seconds. */
  retryAfter: number | undefined;
}

/** One request, with a deadline on the whole of it. */
export async function request(
  url: URL,
  options: RequestOptions,
  deadline: number,
  body?: string,
): Promise<Reply> {
  // TLS takes a noticeable time to load, and an offline run needs none.
  const transport = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(deadline);
    const fail = (error: Error): void => {
      reject(signal.aborted ? new Error(`no answer within ${deadline / 1000} s`) : error);
    };
    const outgoing = transport.request(url, { ...options, signal }, (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
      incoming.on('error', fail);
      incoming.on('end', () => {
        const retryAfter = Number(incoming.headers['retry-after'] ?? NaN);
        resolve({
          status: incoming.statusCode ?? 0,
          body: Buffer.concat(chunks).toString(),
          retryAfter: retryAfter >= 0 ? retryAfter : undefined,
        });
      });
    });
    outgoing.on('error', fail);
    outgoing.end(body);
  });
}
