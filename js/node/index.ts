// Node's entry points. They come from this one bundle, so that they share Tensor and env.
import { apiFor } from '../api/api.js';
import type { Engine } from '../engine/engine.js';
import { wasmEngine } from '../wasm/engine.js';
import { nativeEngine } from './addon.js';
import { nodeFiles } from './files.js';
import { nodePlatform } from './platform.js';
import * as common from '../api/common.js';

function entryFor(getEngine: () => Promise<Engine>): object {
  return { ...common, ...apiFor(getEngine, nodeFiles) };
}

const getWasm = wasmEngine(nodePlatform);

export const wasm = entryFor(getWasm);
export const native = entryFor(nativeEngine);
export const index = entryFor(() => nativeEngine().catch(getWasm));
