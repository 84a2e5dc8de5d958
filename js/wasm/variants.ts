// One binary serves every engine. An engine refuses a whole module for a feature that it lacks, so
// a few bytes are changed before compiling. No instruction that computes a result is touched.

/** Where those bytes are, and what else the build knows of the module. tools/lib/wasm.mjs finds them. */
export interface Layout {
  /** The flags of the imported memory. */
  readonly memoryFlags: number;
  readonly initialPages: number;
  /** Each relaxed SIMD instruction's offset and number of operands. */
  readonly relaxed: readonly (readonly [offset: number, operands: number])[];
  /** Offsets in Emscripten's struct pthread. */
  readonly thread: { readonly stackField: number; readonly stackSizeField: number };
  readonly errno: { readonly again: number; readonly notImplemented: number };
}

export interface Features {
  readonly threads: boolean;
  readonly relaxed: boolean;
}

const [nop, drop] = [0x01, 0x1a];
const [hasMaximum, isShared] = [0x01, 0x02];

/** Changes `binary` in place. It cannot get back the relaxed instructions that it has lost. */
export function adapt(binary: Uint8Array, layout: Layout, { threads, relaxed }: Features): void {
  // Atomic instructions also work on memory that is not shared.
  binary[layout.memoryFlags] = hasMaximum | (threads ? isShared : 0);
  if (relaxed) return;
  // Each now yields its first operand. So the core's probes find neither a fused multiply-add nor a
  // dot product, and the kernels that hold such instructions are never called.
  for (const [offset, operands] of layout.relaxed) {
    binary.fill(nop, offset, offset + 3).fill(drop, offset, offset + operands - 1);
  }
}

/** Asks for each instruction that the module has, since JavaScriptCore may know only some. */
export function hasRelaxedSimd(): boolean {
  const header = [0, 97, 115, 109, 1, 0, 0, 0];
  // One function, from a v128 to a v128.
  const declarations = [1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0];
  const x = [32, 0];
  const madd = [...x, ...x, 253, 133, 2];
  const dot = [...x, 253, 146, 2];
  const body = [0, ...x, ...madd, ...dot, 11];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return WebAssembly.validate(Uint8Array.from([...header, ...declarations, ...code]));
}
