import type { errorCodes } from '../generated/enums.js';

export type ErrorCode = keyof typeof errorCodes;

/** What isonnx throws. The message reads "CODE: cause". */
export class IsonnxError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, detail: string, options?: { cause?: unknown }) {
    super(`${code}: ${detail}`, options);
    this.code = code;
    this.name = code === 'ABORTED' ? 'AbortError' : 'IsonnxError';
  }
}

/** Gives somebody else's error a code and a place. */
export function wrapError(code: ErrorCode, place: string, cause: unknown): IsonnxError {
  if (cause instanceof IsonnxError) return cause;
  const detail = (cause as Error | undefined)?.message ?? show(cause);
  return new IsonnxError(code, `${place}: ${detail}`, { cause });
}

/** For the edge of the API, where whatever else is thrown comes from the caller's objects. */
export function withCode(cause: unknown): IsonnxError {
  // What engines throw for an array that is too large.
  const lacksMemory = cause instanceof RangeError && /alloc|memory|length/i.test(cause.message);
  if (lacksMemory) return wrapError('OUT_OF_MEMORY', 'cannot make an array', cause);
  return wrapError('INVALID_ARGUMENT', 'an argument cannot be used', cause);
}

/** The same function, whose every failure has a code. */
export function coded<F extends (...args: never[]) => unknown>(action: F): F {
  return function (this: unknown, ...args: never[]) {
    const fail = (error: unknown): never => {
      throw withCode(error);
    };
    try {
      const result = action.apply(this, args);
      return result instanceof Promise ? result.catch(fail) : result;
    } catch (error) {
      return fail(error);
    }
  } as F;
}

/** The class of a value, such as "Float32Array". Unlike `instanceof`, it holds across realms. */
export function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** A value as an error message shows it. */
export function show(value: unknown): string {
  if (typeof value === 'string') return `'${value}'`;
  if (Array.isArray(value)) return `[${value.slice(0, 16).map(show).join()}]`;
  return Object(value) === value ? classOf(value) : String(value);
}
