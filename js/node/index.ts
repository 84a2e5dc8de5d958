// Node's entry points. They come from this one bundle, so that they share Tensor and env.
import { apiFor } from '../api.js';
import * as common from '../common.js';
import type { Engine } from '../engine.js';
import { wasmEngine } from '../wasm/engine.js';
import { nativeEngine } from './addon.js';
import { nodeFiles } from './files.js';
import { nodePlatform } from './platform.js';

function entryFor(getEngine: () => Promise<Engine>): object {
  return { ...common, ...apiFor(getEngine, nodeFiles) };
}

const getWasm = wasmEngine(nodePlatform);

export const wasm = entryFor(getWasm);
export const native = entryFor(nativeEngine);
export const index = entryFor(() => nativeEngine().catch(getWasm));
