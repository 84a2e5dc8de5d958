import { outOfMemory } from '../engine/context.js';
import type { Layout } from './variants.js';

declare const WASM_LAYOUT: Layout;

const pageSize = 65536;
const maxPages = 65536;

export function newMemory(shared: boolean): WebAssembly.Memory {
  // Shared memory reserves its maximum at once, and phones have less address space to give.
  for (let maximum = maxPages; maximum >= WASM_LAYOUT.initialPages; maximum /= 2) {
    try {
      return new WebAssembly.Memory({ initial: WASM_LAYOUT.initialPages, maximum, shared });
    } catch {
      continue;
    }
  }
  throw outOfMemory();
}

/** Views of a module's memory. Addresses above 2 GB may be given as negative numbers. */
export class Heap {
  private view: DataView;

  constructor(readonly memory: WebAssembly.Memory) {
    this.view = new DataView(memory.buffer);
  }

  /** Valid until the next call into the module. */
  bytes(address: number, size: number): Uint8Array {
    const start = address >>> 0;
    return new Uint8Array(this.reaching(start + size).buffer, start, size);
  }

  word(address: number): number {
    const start = address >>> 0;
    return this.reaching(start + 4).getUint32(start, true);
  }

  setWord(address: number, value: number): void {
    const start = address >>> 0;
    this.reaching(start + 4).setUint32(start, value, true);
  }

  /** Tells whether the memory now has `size` bytes. */
  growTo(size: number): boolean {
    const pages = this.memory.grow(0);
    const missing = Math.ceil(size / pageSize) - pages;
    // Growing is slow, so it first asks for some to spare.
    return missing <= 0 || this.grow(missing + Math.min(pages >> 2, 1024)) || this.grow(missing);
  }

  private grow(pages: number): boolean {
    try {
      this.memory.grow(pages);
      return true;
    } catch {
      return false;
    }
  }

  private reaching(end: number): DataView {
    // Growth detaches a buffer that is not shared, and leaves a shared one at its old length.
    if (this.view.buffer.byteLength < Math.max(end, 1)) {
      // A thread sees another's growth only some time later, unless it asks.
      if (this.memory.buffer.byteLength < end) this.memory.grow(0);
      this.view = new DataView(this.memory.buffer);
    }
    return this.view;
  }
}
