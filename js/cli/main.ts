// The `isonnx` command.
import { wrapError } from '../base/errors.js';
import { printable, table } from '../base/text.js';
import { stringify } from '../files/json.js';
import { Arguments, type Command, type Report, UsageError, helpOf } from './arguments.js';
import { bench } from './bench.js';
import { convert } from './convert.js';
import { inspect } from './inspect.js';
import { optimize } from './optimize.js';
import { run } from './run.js';
import { trace } from './trace.js';
import { verify } from './verify.js';

declare const PACKAGE_VERSION: string;

const commands = new Map<string, Command>(
  Object.entries({ inspect, run, verify, trace, optimize, convert, bench }),
);
const exitCodes = { success: 0, finding: 1, usage: 2, error: 3 };

const overview = [
  'Usage: isonnx COMMAND MODEL [options]',
  '',
  'Runs ONNX models with the same output bits everywhere.',
  '',
  ...table(
    [...commands].map(([name, { summary }]) => [`  ${name}`, summary]),
    'll',
  ),
  '',
  "`isonnx COMMAND --help` lists a command's options, and `isonnx --version` the version.",
  'Exit codes: 0 success, 1 a mismatch or another finding, 2 wrong usage, 3 any other error.',
];

async function dispatch([name, ...rest]: string[]): Promise<Report> {
  const print = (lines: string[]): Report => ({ lines, json: { lines } });
  if (name === '--version') return { lines: [PACKAGE_VERSION], json: { version: PACKAGE_VERSION } };
  if (name === 'help' && rest.length > 0) return dispatch([rest[0], '--help']);
  if ([undefined, 'help', '--help', '-h'].includes(name)) return print(overview);
  const command = commands.get(name);
  if (!command)
    throw new UsageError(
      `there is no command '${name}'; choose from ${[...commands.keys()].join(', ')}`,
    );
  const args = new Arguments(command, rest);
  return args.has('help') ? print(helpOf(name, command)) : command.run(args);
}

async function main(argv: string[]): Promise<number> {
  const wantsJson = argv.includes('--json');
  try {
    const { lines, json, hasFinding } = await dispatch(argv);
    process.stdout.write(wantsJson ? stringify(json) : `${lines.map(printable).join('\n')}\n`);
    return hasFinding ? exitCodes.finding : exitCodes.success;
  } catch (cause) {
    const isUsage = cause instanceof UsageError;
    const isSystem = typeof cause === 'object' && cause !== null && 'syscall' in cause;
    const { code, message } = isUsage
      ? cause
      : wrapError(isSystem ? 'IO_ERROR' : 'INTERNAL', argv[0], cause);
    const hint = isUsage
      ? `\nSee \`isonnx ${commands.has(argv[0]) ? `${argv[0]} ` : ''}--help\`.`
      : '';
    if (wantsJson) process.stdout.write(stringify({ error: { code, message } }));
    else process.stderr.write(`isonnx: ${printable(message)}${hint}\n`);
    return isUsage ? exitCodes.usage : exitCodes.error;
  }
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});
void main(process.argv.slice(2)).then((code) => (process.exitCode = code));
