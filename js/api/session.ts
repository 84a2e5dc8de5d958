import type { InferenceSession as Common } from 'onnxruntime-common';
import { abortError, throwIfAborted } from '../base/abort.js';
import { IsonnxError, coded, show, withCode } from '../base/errors.js';
import { byName } from '../engine/description.js';
import type { Host } from '../engine/engine.js';
import {
  type RunOptions,
  type SessionOptions,
  checkOptions,
  invalidArgument,
  optionalSeedOf,
  providersOf,
  strings,
} from '../engine/options.js';
import { patienceMilliseconds } from '../engine/placer.js';
import { Scheduler } from '../engine/scheduler.js';
import { readRunReply, runRequest } from '../generated/messages.js';
import { type Tensor, type TensorLike, checkTensor } from '../tensors/tensor.js';
import { type Message, Reader, bytesOf } from '../wire/message.js';
import type { SessionReport, ValueMetadata } from '../wire/metadata.js';
import type { GivenValues, NamedValues, Value } from '../wire/values.js';
import { CacheExchange, type Kept, continuesFrom } from './caches.js';

/** Output names, or an object that maps them to null or to a tensor to fill. */
export type Fetches = readonly string[] | { readonly [name: string]: TensorLike | null };
export type Tensors = { readonly [name: string]: Tensor };

// The second is the symbol that compilers use for `await using` where the engine has none.
const asyncDispose: typeof Symbol.asyncDispose =
  Symbol.asyncDispose ?? Symbol.for('Symbol.asyncDispose');

const forgotten = new FinalizationRegistry<Scheduler<Kept>>(
  (scheduler) => void scheduler.release(),
);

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
  private readonly scheduler: Scheduler<Kept>;
  private readonly inputsByName: Map<string, ValueMetadata | undefined>;
  private readonly outputsByName: Map<string, ValueMetadata | undefined>;
  private released?: Promise<void>;
  /** Counted here, since runs may reach the core in another order. */
  private runs = 0;

  /** @internal */
  constructor(host: Host, options: SessionOptions) {
    if (!coded(() => host?.description)()) {
      throw new IsonnxError('INVALID_ARGUMENT', 'only InferenceSession.create() makes a session');
    }
    const { inputs, inputsWithDefaults, outputs, report } = host.description;
    this.inputsByName = byName(inputs);
    for (const name of inputsWithDefaults) this.inputsByName.set(name, undefined);
    this.outputsByName = byName(outputs);
    this.inputNames = inputs.map(({ name }) => name);
    this.outputNames = outputs.map(({ name }) => name);
    this.inputMetadata = inputs;
    this.outputMetadata = outputs;
    const skippedProviders = [...providersOf(options).skipped, ...report.skippedProviders];
    this.report = { ...report, skippedProviders };
    this.scheduler = new Scheduler(host, options);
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
    try {
      this.expectLoaded();
      const fetches = this.isFetches(second) ? second : undefined;
      const options = (fetches ? third : ((second as RunOptions) ?? third)) ?? {};
      checkOptions(options);
      if (options.terminate) throw abortError();
      const targets = Array.isArray(fetches) ? undefined : (fetches as Record<string, TensorLike>);
      const asked = fetches && strings('fetches', targets ? Object.keys(targets) : fetches);
      if (asked?.length === 0) throw invalidArgument('fetches', 'at least one name', asked);

      const { caches, sent } = this.start(feeds, asked ?? [], options);
      const reply = readRunReply(new Reader(await sent));
      if (reply.caches.length > 0) this.scheduler.lanes.watchCaches();
      const values = new Map<string, Value>([...caches.take(reply.caches), ...reply.outputs]);
      if (options.onProfile) options.onProfile(reply.profile);
      return Object.fromEntries(
        (asked ?? this.outputNames).map((name) => {
          const value = values.get(name) as Value;
          return [name, targets?.[name] ? fill(targets[name], value, name) : value];
        }),
      );
    } catch (error) {
      throw withCode(error);
    }
  }

  /** @internal */
  given(values: NamedValues): GivenValues {
    return { values, declared: this.inputsByName };
  }

  /** @internal For the calls that are no plain runs. */
  async send(request: Message, signal: AbortSignal | undefined): Promise<Reader> {
    this.expectLoaded();
    return new Reader(await this.scheduler.send({ request, signal }));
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

  private expectLoaded(): void {
    if (this.released) throw new IsonnxError('INVALID_ARGUMENT', 'the model has been released');
  }

  private start(
    feeds: NamedValues,
    outputs: readonly string[],
    options: RunOptions,
  ): { caches: CacheExchange; sent: Promise<Message> } {
    const { signal } = options;
    throwIfAborted(signal);
    const seed = optionalSeedOf(options);
    const { lanes } = this.scheduler;
    // Taken first, as reading the feeds runs the caller's getters, which may ask for another run.
    let lane = lanes.takeWith((kept) => continuesFrom(kept, feeds));
    try {
      const caches = new CacheExchange(feeds, lane?.kept);
      const request = runRequest({
        outputs,
        profiles: Boolean(options.onProfile),
        inputs: this.given(caches.values),
        caches: caches.references,
        seed,
        number: seed === undefined ? this.runs : undefined,
        milliseconds: patienceMilliseconds,
      });
      if (seed === undefined && this.hasNames(caches.values, outputs)) this.runs++;
      const call = { request, signal, kept: caches.kept, lane };
      lane = undefined;
      return { caches, sent: this.scheduler.send(call) };
    } finally {
      if (lane) lanes.giveBack(lane);
    }
  }

  /** As in C++, a call with a name that the model lacks is no run. */
  private hasNames(feeds: NamedValues, outputs: readonly string[]): boolean {
    const isKnown = (name: string): boolean =>
      this.inputsByName.has(name) || feeds[name] === undefined;
    return (
      Object.keys(feeds).every(isKnown) && outputs.every((name) => this.outputsByName.has(name))
    );
  }

  private isFetches(argument: unknown): argument is Fetches {
    if (typeof argument !== 'object' || argument === null) return false;
    const isTarget = (value: unknown): boolean => value === null || 'dims' in Object(value);
    const names = this.outputsByName;
    return (
      Array.isArray(argument) ||
      Object.entries(argument).some(([name, value]) => names.has(name) && isTarget(value))
    );
  }
}
