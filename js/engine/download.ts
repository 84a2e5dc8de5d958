import { throwIfAborted } from '../base/abort.js';
import { IsonnxError } from '../base/errors.js';
import type { SessionOptions } from './options.js';

/** A URL's credentials, query and fragment often hold tokens, and errors end up in logs. */
export function withoutSecrets(url: string): string {
  return url.replace(/^(\s*data:).*|[?#].*/is, '$1').replace(/^([^/]*\/\/)[^/]*@/, '$1');
}

/** Engines quote URLs in their errors and in those errors' fields, so only cleaned text is kept. */
function reasonOf(error: unknown): string {
  const { message = String(error), cause } = Object(error) as Error;
  const reason = cause ? `${message}: ${reasonOf(cause)}` : message;
  return reason.replace(/\S*\/\S*/g, withoutSecrets);
}

/** There is no telling where the secrets of a malformed URL are, so none of it is shown. */
function checkUrl(name: string, url: string): void {
  try {
    new Request(url);
  } catch {
    const detail = `cannot fetch ${name}: its URL is malformed, or holds a user name or password`;
    throw new IsonnxError('IO_ERROR', detail);
  }
}

export async function download(
  name: string,
  url: string,
  { signal, onProgress }: SessionOptions,
): Promise<Uint8Array> {
  checkUrl(name, url);
  try {
    let response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (onProgress && response.body) {
      // The length of a compressed body says little about the bytes that it yields.
      const { headers } = response;
      const length = headers.has('content-encoding') ? 0 : Number(headers.get('content-length'));
      let loaded = 0;
      const counter = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, stream): void {
          loaded += chunk.length;
          onProgress({ url, loaded, total: length >= loaded ? length : undefined });
          stream.enqueue(chunk);
        },
      });
      response = new Response(response.body.pipeThrough(counter));
    }
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throwIfAborted(signal);
    throw new IsonnxError('IO_ERROR', `cannot fetch '${withoutSecrets(url)}': ${reasonOf(error)}`);
  }
}
