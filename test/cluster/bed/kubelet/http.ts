import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';

export interface Reply {
  status: number;
  body: string;
}

/** Each request has a connection of its own, so that it reaches the process that runs now. */
export function send(address: string, options: https.RequestOptions, body?: string): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const url = new URL(address);
    (url.protocol === 'https:' ? https : http)
      .request(url, { ...options, agent: false, signal: AbortSignal.timeout(3000) }, (reply) =>
        text(reply).then((body) => resolve({ status: reply.statusCode ?? 0, body }), reject),
      )
      .on('error', reject)
      .end(body);
  });
}
