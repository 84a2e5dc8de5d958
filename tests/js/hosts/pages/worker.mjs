// A dedicated worker, or a service worker.
import { double } from './behaviour.mjs';

self.onmessage = async ({ source }) => (source ?? self).postMessage(await double().catch(String));
