import type { RequestOptions } from 'node:https';

// A page of 500 large pods has about 20 MiB.
const LONGEST_REPLY = 64 * 2 ** 20;

export interface Reply {
  status: number;
  body: string;
  /** In seconds. */
  retryAfter: number | undefined;
}

/** One request, with a deadline on the whole of it. A deadline of 0 is none. */
export async function request(
  url: URL,
  options: RequestOptions,
  deadline: number,
  body?: string,
): Promise<Reply> {
  // TLS takes a noticeable time to load, and an offline run needs none.
  const transport = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  return new Promise((resolve, reject) => {
    const signal = deadline > 0 ? AbortSignal.timeout(deadline) : new AbortController().signal;
    const fail = (error: Error): void => {
      reject(signal.aborted ? new Error(`no answer within ${deadline / 1000} s`) : error);
    };
    const outgoing = transport.request(url, { ...options, signal }, (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      incoming.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        if ((size += chunk.length) > LONGEST_REPLY)
          incoming.destroy(new Error(`its reply is larger than ${LONGEST_REPLY / 2 ** 20} MiB`));
      });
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
    // A proxy that never answers holds the request up before it has a socket to destroy.
    signal.addEventListener('abort', () => {
      fail(new Error());
    });
    outgoing.end(body);
  });
}
