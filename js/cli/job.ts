// What the commands share: the target, the model, and the files that are read and written.
import { statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { type Api, apiFor } from '../api/api.js';
import type { Session } from '../api/session.js';
import { type Outline, outline } from '../api/toolbox.js';
import { IsonnxError, wrapError } from '../base/errors.js';
import type { Engine } from '../engine/engine.js';
import { Loader } from '../engine/loader.js';
import type { SessionOptions } from '../engine/options.js';
import { nativeEngine } from '../node/addon.js';
import { nodeFiles } from '../node/files.js';
import { nodePlatform } from '../node/platform.js';
import { destinationOf } from '../node/replace-file.js';
import { wasmEngine } from '../wasm/engine.js';
import type { Arguments } from './arguments.js';
import { withProgress } from './progress.js';

export const targetNames = ['native', 'wasm', 'cuda'] as const;
export type TargetName = (typeof targetNames)[number];

const getWasm = wasmEngine(nodePlatform);

export interface OutputFile {
  readonly path: string;
  readonly content: () => Uint8Array | string;
}

/** The same for all paths to one file, whether or not it exists yet. */
function identityOf(path: string): string {
  const status = statSync(path, { bigint: true, throwIfNoEntry: false });
  return status ? `${status.dev}:${status.ino}` : destinationOf(path);
}

export class Job {
  readonly api: Api;
  private readonly sources: string[];
  private parsed?: Promise<Outline>;

  private constructor(
    readonly model: string,
    readonly target: TargetName,
    readonly engine: Engine,
    readonly options: SessionOptions,
  ) {
    this.api = apiFor(async () => engine, nodeFiles);
    this.sources = [model];
  }

  static async start(args: Arguments, target = args.choice('target', targetNames)): Promise<Job> {
    // A path that looks like a URL is still a path.
    const model = nodeFiles.pathOf(args.model) ?? resolve(args.model);
    const options: SessionOptions = {
      numerics: args.choice('numerics', ['fused', 'unfused'] as const),
      seed: args.integer('seed'),
      intraOpNumThreads: Number(args.integer('threads') ?? 0),
      executionProviders: [target === 'cuda' ? 'cuda' : 'cpu'],
    };
    const engine = await (target === 'wasm'
      ? getWasm()
      : target
        ? nativeEngine()
        : nativeEngine().catch(getWasm));
    return new Job(model, target ?? engine.target, engine, options);
  }

  outline(): Promise<Outline> {
    return (this.parsed ??= this.read(this.model).then((bytes) => outline(this.engine, bytes)));
  }

  load(options?: SessionOptions): Promise<Session> {
    return withProgress('Loading', () =>
      this.api.InferenceSession.create(this.model, { ...this.options, ...options }),
    );
  }

  loader(): Promise<Loader> {
    return Loader.start(async () => this.engine, nodeFiles, this.model, this.options);
  }

  async read(path: string): Promise<Uint8Array> {
    this.sources.push(path);
    return nodeFiles.read(path);
  }

  /** Fails if writing these would destroy the model, its data, an input, or one of them. */
  async checkWritable(...paths: string[]): Promise<void> {
    const dataFiles = Object.keys((await this.outline()).externalBytes);
    const sources = [
      ...this.sources,
      ...dataFiles.map((file) => resolve(dirname(this.model), file)),
    ];
    const read = new Set(sources.map(identityOf));
    const written = new Map<string, string>();
    for (const path of paths) {
      const identity = identityOf(path);
      if (read.has(identity)) {
        throw new IsonnxError(
          'IO_ERROR',
          `will not write over '${path}', which this command reads`,
        );
      }
      const other = written.get(identity);
      if (other !== undefined) {
        const detail = `will not write both '${other}' and '${path}', which are the same file`;
        throw new IsonnxError('IO_ERROR', detail);
      }
      written.set(identity, path);
    }
  }

  /** Takes all that the command writes, so that nothing is written if any of it collides. */
  async write(...files: OutputFile[]): Promise<void> {
    const paths = files.map(({ path }) => path);
    await this.checkWritable(...paths);
    const written = new Set<string>();
    for (const { path, content } of files) {
      // Where a file system folds case, two names prove to be one only once the first exists.
      if (written.has(identityOf(path))) await this.checkWritable(...paths);
      await mkdir(dirname(path), { recursive: true }).catch((error) => {
        throw wrapError('IO_ERROR', `cannot write '${path}'`, error);
      });
      const made = content();
      await nodeFiles.replace(path, typeof made === 'string' ? Buffer.from(made) : made);
      written.add(identityOf(path));
    }
  }
}
