import type { Order } from '../wasm/remote.js';
import { serve } from '../wasm/worker.js';

const receive = serve((answer, transfer) => postMessage(answer, { transfer }));
onmessage = ({ data }: MessageEvent<Order>): void => receive(data);
