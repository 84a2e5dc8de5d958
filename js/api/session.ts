import type { InferenceSession as Common } from 'onnxruntime-common';
import { abortError } from '../base/abort.js';
import { IsonnxError, show } from '../base/errors.js';
import type { Host } from '../engine/engine.js';
import {
  type RunOptions,
  type SessionOptions,
  checkOptions,
  invalidArgument,
  providersOf,
  runOnOf,
  strings,
} from '../engine/options.js';
import { Scheduler } from '../engine/scheduler.js';
import { readRunReply, runRequest } from '../generated/messages.js';
import { type Tensor, type TensorLike, checkTensor } from '../tensors/tensor.js';
import { Reader, bytesOf } from '../wire/message.js';
import type { SessionReport, ValueMetadata } from '../wire/metadata.js';
import type { NamedValues, Value } from '../wire/values.js';
import { CacheExchange, type Kept } from './caches.js';

/** Output names, or an object that maps them to null or to a tensor to fill. */
export type Fetches = readonly string[] | { readonly [name: string]: TensorLike | null };
export type Tensors = { readonly [name: string]: Tensor };

// The second is the symbol that compilers use for `await using` where the engine has none.
const asyncDispose: typeof Symbol.asyncDispose =
  Symbol.asyncDispose ?? Symbol.for('Symbol.asyncDispose');

const forgotten = new FinalizationRegistry<Scheduler>((scheduler) => void scheduler.release());

function fill(target: TensorLike, value: Value, name: string): TensorLike {
  const place = `the tensor given for output '${name}'`;
  checkTensor(target, place);
  const { type, dims, data } = { ...value, data: (value as TensorLike | null)?.data } as TensorLike;
  if (target.type !== type || String(target.dims) !== String(dims)) {
    const detail = `${place} is ${target.type} ${show(target.dims)}, not ${type} ${show(dims)}`;
    throw new IsonnxError('INVALID_ARGUMENT', detail);
  }
  if (ArrayBuffer.isView(data)) bytesOf(target.data as ArrayBufferView).set(bytesOf(data));
  else Object.assign(target.data, data);
  return target;
}

/** A loaded model. */
export class Session implements Common {
  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly ValueMetadata[];
  readonly outputMetadata: readonly ValueMetadata[];
  readonly report: SessionReport;
  private readonly scheduler: Scheduler;
  private released?: Promise<void>;
  /** The caches of the run that was asked for last. */
  private kept?: Kept;

  /** @internal */
  constructor(host: Host, options: SessionOptions) {
    const { inputs, outputs, report } = host.description;
    this.inputNames = inputs.map(({ name }) => name);
    this.outputNames = outputs.map(({ name }) => name);
    this.inputMetadata = inputs;
    this.outputMetadata = outputs;
    const skippedProviders = [...providersOf(options).skipped, ...report.skippedProviders];
    this.report = { ...report, skippedProviders };
    this.scheduler = new Scheduler(host, runOnOf(options));
    forgotten.register(this, this.scheduler, this.scheduler);
  }

  /**
   * The inputs are read before this returns, and the outputs own their memory. For a model that
   * gives sequences, maps or optionals, name the result's type: `run<{ scores: Map<…>[] }>(…)`.
   */
  run<Results = Tensors>(feeds: NamedValues, options?: RunOptions): Promise<NoInfer<Results>>;
  run<Results = Tensors>(
    feeds: NamedValues,
    fetches: Fetches,
    options?: RunOptions,
  ): Promise<NoInfer<Results>>;
  async run(
    feeds: NamedValues,
    second?: Fetches | RunOptions,
    third?: RunOptions,
  ): Promise<unknown> {
    if (this.released) throw new IsonnxError('INVALID_ARGUMENT', 'the model has been released');
    const fetches = this.isFetches(second) ? second : undefined;
    const options = (fetches ? third : ((second as RunOptions) ?? third)) ?? {};
    checkOptions(options);
    if (options.terminate) throw abortError();
    const targets = Array.isArray(fetches) ? undefined : (fetches as Record<string, TensorLike>);
    const asked = fetches && strings('fetches', targets ? Object.keys(targets) : fetches);
    if (asked?.length === 0) throw invalidArgument('fetches', 'at least one name', asked);

    const caches = new CacheExchange(feeds, this.kept);
    const request = runRequest({
      outputs: asked ?? [],
      profiles: Boolean(options.onProfile),
      inputs: { values: caches.values, declared: this.inputMetadata },
      caches: caches.references,
    });
    this.kept = caches.kept;
    const reply = readRunReply(
      new Reader(await this.scheduler.run(request, options.signal, caches.continues)),
    );
    const values = new Map<string, Value>([...caches.take(reply.caches), ...reply.outputs]);
    if (options.onProfile) options.onProfile(reply.profile);
    return Object.fromEntries(
      (asked ?? this.outputNames).map((name) => {
        const value = values.get(name) as Value;
        return [name, targets?.[name] ? fill(targets[name], value, name) : value];
      }),
    );
  }

  /** Frees the model once the runs that were already asked for have finished. */
  release(): Promise<void> {
    forgotten.unregister(this.scheduler);
    return (this.released ??= this.scheduler.release());
  }

  [asyncDispose](): Promise<void> {
    return this.release();
  }

  /** Does nothing. Pass `onProfile` to `run`. */
  startProfiling(): void {}

  /** Does nothing. Pass `onProfile` to `run`. */
  endProfiling(): void {}

  private isFetches(argument: unknown): argument is Fetches {
    if (typeof argument !== 'object' || argument === null) return false;
    const isTarget = (value: unknown): boolean => value === null || 'dims' in Object(value);
    const names = this.outputNames;
    return (
      Array.isArray(argument) ||
      Object.entries(argument).some(([name, value]) => names.includes(name) && isTarget(value))
    );
  }
}
