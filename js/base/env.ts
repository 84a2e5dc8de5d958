import { type Env as CommonEnv, env as commonEnv } from 'onnxruntime-common';

declare const PACKAGE_VERSION: string;

/** Only `wasm.numThreads` and `wasm.module` have an effect. Other settings may be written freely. */
export interface Env extends CommonEnv {
  readonly versions: CommonEnv['versions'] & { readonly isonnx: string };
  readonly wasm: CommonEnv.WebAssemblyFlags & {
    /** `isonnx/isonnx.wasm` or `isonnx/isonnx-portable.wasm`, for hosts that forbid compiling. */
    module?: WebAssembly.Module;
  };
}

export const env: Env = {
  logLevel: 'warning',
  // Given `versions.web`, transformers.js would download ONNX Runtime's WebAssembly.
  versions: { common: commonEnv.versions.common, isonnx: PACKAGE_VERSION },
  wasm: {},
  webgl: {} as CommonEnv.WebGLFlags,
  webgpu: {} as CommonEnv.WebGpuFlags,
};
