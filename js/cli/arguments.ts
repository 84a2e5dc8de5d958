// The options of all commands, and the help that is made from them.
import { parseArgs } from 'node:util';
import { table } from '../base/text.js';

interface Option {
  /** The value's placeholder. A switch has none. */
  readonly value?: string;
  readonly short?: string;
  readonly help: string;
}

export type Options = Readonly<Record<string, Option>>;

export const inputOptions: Options = {
  input: {
    value: '[NAME=]FILE',
    short: 'i',
    help: 'An input from .npy, .npz, .pb or JSON; repeat for others',
  },
  shape: { value: 'NAME=1x3x8x8', help: 'The shape of a random input, or of a flat list' },
  seed: { value: 'N', help: 'For inputs that are not given, and random operators (default: 0)' },
  numerics: { value: 'PROFILE', help: 'fused (default) or unfused' },
};

export const targetOptions: Options = {
  target: { value: 'TARGET', help: 'wasm, native or cuda (default: native if it loads)' },
  threads: { value: 'N', help: 'Threads in a run (default: by the number of cores)' },
};

const commonOptions: Options = {
  json: { help: 'Print the result, or the error, as JSON' },
  help: { short: 'h', help: 'Show this help' },
};

export interface Report {
  readonly lines: readonly string[];
  readonly json: object;
  /** A check failed, or the command found what it looks for. */
  readonly hasFinding?: boolean;
}

export interface Command {
  readonly summary: string;
  readonly details: string;
  readonly options: Options;
  run(args: Arguments): Promise<Report>;
}

export class UsageError extends Error {
  readonly code = 'USAGE';
}

export class Arguments {
  private readonly values: Record<string, string[] | boolean | undefined>;
  private readonly positionals: string[];

  constructor(command: Command, args: string[]) {
    const entries = Object.entries({ ...command.options, ...commonOptions });
    const options = Object.fromEntries(
      entries.map(([name, { value, short }]) => [
        name,
        {
          type: value ? 'string' : 'boolean',
          multiple: Boolean(value),
          ...(short && { short }),
        } as const,
      ]),
    );
    try {
      const parsed = parseArgs({ args, options, allowPositionals: true });
      this.values = parsed.values as typeof this.values;
      this.positionals = parsed.positionals;
    } catch (error) {
      throw new UsageError((error as Error).message.split(/\.\s/)[0]);
    }
  }

  get model(): string {
    if (this.positionals.length === 1) return this.positionals[0];
    throw new UsageError(`give one model, not ${this.positionals.length}`);
  }

  has(name: string): boolean {
    return this.values[name] !== undefined;
  }

  all(name: string): string[] {
    return (this.values[name] as string[] | undefined) ?? [];
  }

  text(name: string): string | undefined {
    if (this.all(name).length > 1) throw new UsageError(`--${name} is given more than once`);
    return this.all(name)[0];
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const value = this.text(name) as T | undefined;
    if (value === undefined || choices.includes(value)) return value;
    throw new UsageError(`--${name} must be one of ${choices.join(', ')}, not '${value}'`);
  }

  integer(name: string): bigint | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    if (!/^\d+$/.test(value))
      throw new UsageError(`--${name} must be a whole number, not '${value}'`);
    return BigInt(value);
  }
}

export function helpOf(name: string, { summary, details, options }: Command): string[] {
  const rows = Object.entries({ ...options, ...commonOptions }).map(
    ([option, { value, short, help }]) => [
      `  ${short ? `-${short},` : '   '} --${option} ${value ?? ''}`,
      help,
    ],
  );
  return [
    `Usage: isonnx ${name} MODEL [options]`,
    '',
    `${summary}.`,
    ...details.split('\n'),
    '',
    ...table(rows, 'll'),
  ];
}
