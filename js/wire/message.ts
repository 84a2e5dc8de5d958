// The messages that core/include/isonnx/c_api.h describes.
import { type ErrorCode, IsonnxError } from '../base/errors.js';

/** Each buffer of a reply has an ArrayBuffer to itself. */
export type Message = readonly Uint8Array[];

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  try {
    return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  } catch (cause) {
    throw new IsonnxError('INVALID_ARGUMENT', 'a buffer has been transferred away', { cause });
  }
}

export function byteSizeOf(message: Message): number {
  return message.reduce((sum, buffer) => sum + buffer.length, 0);
}

export function copyMessage(message: Message): Uint8Array<ArrayBuffer>[] {
  return message.map((buffer) => new Uint8Array(buffer));
}

/** Whether a reply starts with an error code. */
export function hasFailed([outline]: Message): boolean {
  // The code's length is a float64, whose last byte is 0 only if the length is.
  return outline[7] !== 0;
}

/** Empty if the call succeeded. */
export function errorCodeOf([outline]: Message): string {
  return decodeText(outline.subarray(8, 8 + new DataView(outline.buffer).getFloat64(0, true)));
}

/** Sets or clears the flag of the optional number that a request ends with. */
export function switchLastOptional([outline]: Message, isSet: boolean): void {
  // The last two bytes of the float64 1.
  outline[outline.length - 10] = isSet ? 0xf0 : 0;
  outline[outline.length - 9] = isSet ? 0x3f : 0;
}

/** Writes a request. It refers to the buffers that it is given, without copying them. */
export class Writer {
  private outline = new Uint8Array(512);
  private view = new DataView(this.outline.buffer);
  private length = 0;
  private readonly buffers: Uint8Array[] = [];

  constructor(command: number) {
    this.number(command);
  }

  number(value: number | boolean): this {
    this.reserve(8);
    this.view.setFloat64(this.length, Number(value), true);
    this.length += 8;
    return this;
  }

  halves(value: bigint): this {
    return this.number(Number(value >> 32n)).number(Number(BigInt.asUintN(32, value)));
  }

  text(value: string): this {
    this.reserve(8 + 3 * value.length);
    const { written } = encoder.encodeInto(value, this.outline.subarray(this.length + 8));
    this.number(written).length += written;
    return this;
  }

  list<T>(items: readonly T[], write: (item: T) => unknown): this {
    this.number(items.length);
    for (const item of items) write(item);
    return this;
  }

  optional<T>(item: T | undefined, write: (item: T) => unknown): this {
    this.number(item !== undefined);
    if (item !== undefined) write(item);
    return this;
  }

  buffer(bytes: Uint8Array): this {
    this.buffers.push(bytes);
    return this;
  }

  finish(): Message {
    return [this.outline.subarray(0, this.length), ...this.buffers];
  }

  private reserve(bytes: number): void {
    if (this.length + bytes <= this.outline.length) return;
    const larger = new Uint8Array(2 * this.length + bytes);
    larger.set(this.outline);
    this.outline = larger;
    this.view = new DataView(larger.buffer);
  }
}

/** Reads a reply. The constructor throws the error that a failed call reports. */
export class Reader {
  private readonly outline: Uint8Array;
  private readonly view: DataView;
  private position = 0;
  private nextBuffer = 1;

  constructor(private readonly message: Message) {
    this.outline = message[0];
    this.view = new DataView(this.outline.buffer);
    const [code, cause] = [this.text(), this.text()];
    if (code) throw new IsonnxError(code as ErrorCode, cause);
  }

  number(): number {
    this.position += 8;
    return this.view.getFloat64(this.position - 8, true);
  }

  text(): string {
    const length = this.number();
    if (length === 0) return '';
    this.position += length;
    return decodeText(this.outline.subarray(this.position - length, this.position));
  }

  list<T>(read: () => T, length = this.number()): T[] {
    const items = [];
    while (items.length < length) items.push(read());
    return items;
  }

  buffer(): Uint8Array {
    return this.message[this.nextBuffer++];
  }
}
