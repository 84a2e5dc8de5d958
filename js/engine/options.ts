import type { InferenceSession as Common } from 'onnxruntime-common';
import { env } from '../base/env.js';
import { IsonnxError, show } from '../base/errors.js';
import { maxThreads } from '../generated/enums.js';
import type { Options } from '../generated/messages.js';
import type { Engine } from './engine.js';

export interface Progress {
  readonly url: string;
  readonly loaded: number;
  /** Undefined if the server does not tell. */
  readonly total: number | undefined;
}

export type RunOn = 'auto' | 'caller' | 'background';

/** Only `numerics` and `seed` can change a result. */
export interface SessionOptions extends Common.SessionOptions {
  /** How dot products accumulate. Each profile gives one result on every target. */
  numerics?: 'fused' | 'unfused';
  /** For random operators that have no seed of their own. */
  seed?: number | bigint;
  /** Optimizer passes to leave out, as `report.passes` names them. */
  disabledPasses?: readonly string[];
  /** One of `runtimeInfo().instructionSets`. By default, the fastest. */
  instructionSet?: 'avx512' | 'avx2' | 'neon' | 'scalar' | 'wasm-relaxed' | 'wasm';
  /**
   * The bytes that one run may allocate. Apart from that, all sessions together may hold two thirds
   * of the memory that the process may use, or this much if it is more.
   */
  memoryLimit?: number;
  /** Overwrites intermediate values when they die, to expose misuse. */
  poisonFreedMemory?: boolean;
  /** 'auto' does short runs on the calling thread, and all others in the background. */
  runOn?: RunOn;
  /** Hashes the model's files, so that the session can make and check receipts. */
  receipts?: boolean;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

export interface NodeTime {
  readonly opType: string;
  readonly name: string;
  readonly outputShape: readonly number[];
  readonly seconds: number;
  /** Since the run began. */
  readonly startSeconds: number;
  /** Of its products: two for each multiply-add. */
  readonly operations: number;
  /** Of its inputs and outputs. */
  readonly bytes: number;
}

export interface RunOptions extends Common.RunOptions {
  signal?: AbortSignal;
  /** The run draws the random numbers of the first run of a session with this seed. */
  seed?: number | bigint;
  /** Receives a row for each node that ran. */
  onProfile?: (rows: NodeTime[]) => void;
}

// Code that was written for a browser's accelerators gets the CPU kernels, with the same results.
const cpuProviders = ['cpu', 'wasm', 'xnnpack', 'webgl', 'webgpu', 'webnn'];

export function invalidArgument(name: string, expected: string, value: unknown): IsonnxError {
  return new IsonnxError('INVALID_ARGUMENT', `${name} must be ${expected}, not ${show(value)}`);
}

/** The first choice is the default. */
function choice<T extends string>(name: string, value: T | undefined, choices: readonly T[]): T {
  if (value === undefined) return choices[0];
  if (!choices.includes(value)) throw invalidArgument(name, `one of ${show(choices)}`, value);
  return value;
}

export function whole(name: string, value: number, max = Number.MAX_SAFE_INTEGER): number {
  if (Number.isInteger(value) && value >= 0 && value <= max) return value;
  throw invalidArgument(name, `an integer from 0 to ${max}`, value);
}

export function strings(name: string, value: unknown): readonly string[] {
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw invalidArgument(name, 'an array of strings', value);
}

/** By its members, since a polyfill or another realm has a class of its own. */
function isSignal(value: Partial<AbortSignal>): boolean {
  const methods = [value.addEventListener, value.removeEventListener];
  return typeof value.aborted === 'boolean' && methods.every((item) => typeof item === 'function');
}

/** Refuses, before any work starts, the options that would fail only once it is under way. */
export function checkOptions(options: SessionOptions & RunOptions): void {
  if (typeof options !== 'object' || options === null) {
    throw invalidArgument('the options', 'an object', options);
  }
  const { signal, optimizedModelFilePath: path } = options;
  if (signal !== undefined && signal !== null && !isSignal(signal))
    throw invalidArgument('signal', 'an AbortSignal', signal);
  if (path && typeof path !== 'string') {
    throw invalidArgument('optimizedModelFilePath', 'a string', path);
  }
  for (const name of ['onProgress', 'onProfile'] as const) {
    const callback = options[name];
    if (callback && typeof callback !== 'function') {
      throw invalidArgument(name, 'a function', callback);
    }
  }
}

export function runOnOf(options: SessionOptions): RunOn {
  return choice('runOn', options.runOn, ['auto', 'caller', 'background']);
}

/** The providers that the core knows, and a note on each other one that comes before the CPU. */
export function providersOf(options: SessionOptions): { known: string[]; skipped: string[] } {
  const given = options.executionProviders ?? [];
  if (!Array.isArray(given)) throw invalidArgument('executionProviders', 'an array', given);
  const names = given.map((provider: string | { name: string }) =>
    typeof provider === 'string' ? provider : provider?.name,
  );
  const known: string[] = [];
  const skipped: string[] = [];
  for (const name of names.length > 0 ? strings('executionProviders', names) : ['cpu']) {
    if (cpuProviders.includes(name)) return { known: [...known, 'cpu'], skipped };
    if (name === 'cuda') known.push(name);
    else skipped.push(`${name}: isonnx has only the providers cpu and cuda`);
  }
  if (known.length === 0) throw new IsonnxError('DEVICE_UNAVAILABLE', skipped.join('; '));
  return { known, skipped };
}

export function seedOf({ seed = 0 }: Pick<SessionOptions, 'seed'>): bigint {
  if (typeof seed !== 'bigint') return BigInt(whole('seed', seed));
  if (BigInt.asUintN(64, seed) !== seed) throw invalidArgument('seed', 'from 0 to 2^64 - 1', seed);
  return seed;
}

export function optionalSeedOf({ seed }: Pick<SessionOptions, 'seed'>): bigint | undefined {
  return seed === undefined ? undefined : seedOf({ seed });
}

function limitOf({ memoryLimit }: SessionOptions): number {
  if (memoryLimit === undefined) return -1;
  return memoryLimit === Infinity ? Infinity : whole('memoryLimit', memoryLimit);
}

function threadsOf(options: SessionOptions, engine: Engine): number {
  const asked =
    whole('intraOpNumThreads', options.intraOpNumThreads ?? 0, maxThreads) ||
    (engine.target === 'wasm'
      ? whole('env.wasm.numThreads', env.wasm.numThreads ?? 0, maxThreads)
      : 0);
  return engine.hasThreads ? asked : 1;
}

/** The options as the core takes them. */
export function checkedOptions(options: SessionOptions, engine: Engine): Options {
  const levels = ['all', 'disabled', 'basic', 'extended', 'layout'] as const;
  const { instructionSet = '' } = options;
  if (typeof instructionSet !== 'string') {
    throw invalidArgument('instructionSet', 'a string', instructionSet);
  }
  const sizes = Object.entries(options.freeDimensionOverrides ?? {});
  return {
    numerics: choice('numerics', options.numerics, ['fused', 'unfused']) === 'unfused',
    seed: seedOf(options),
    optimize:
      choice('graphOptimizationLevel', options.graphOptimizationLevel, levels) !== 'disabled',
    disabledPasses: strings('disabledPasses', options.disabledPasses ?? []),
    threads: threadsOf(options, engine),
    providers: providersOf(options).known,
    instructionSet,
    freeDimensions: Object.fromEntries(
      sizes.map(([name, size]) => [name, whole(`freeDimensionOverrides.${name}`, size)]),
    ),
    memoryLimit: limitOf(options),
    poisonFreedMemory: Boolean(options.poisonFreedMemory),
  };
}
