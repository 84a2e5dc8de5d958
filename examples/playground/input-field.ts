import type { Engine } from '../../js/engine/engine.js';
import { describeType, parseShape } from '../../js/files/describe.js';
import { readValues } from '../../js/files/read.js';
import type { ValueMetadata } from '../../js/wire/metadata.js';
import type { Value } from '../../js/wire/values.js';
import { bytesOf, element, titled } from './dom.js';

/** The controls of one input, which comes from a file or is random. */
export class InputField {
  readonly node: HTMLElement;
  private readonly shapeBox = element('input', { size: 14 });
  private readonly source = element('p', { className: 'note' });

  constructor(
    readonly input: ValueMetadata,
    private file: File | undefined,
  ) {
    const chooser = element('input', { type: 'file', accept: '.npy,.npz,.pb,.json' });
    chooser.onchange = (): void => this.use(chooser.files?.[0]);
    const reset = element('button', { type: 'button' }, 'Use random values');
    reset.onclick = (): void => {
      chooser.value = '';
      this.use(undefined);
    };
    if (input.isTensor) {
      this.shapeBox.placeholder = input.shape
        .map((size) => (typeof size === 'number' ? size : 1))
        .join('x');
    }
    const controls = [
      element('label', {}, 'File (.npy, .npz, .pb, .json)', chooser),
      ...(input.isTensor ? [reset, element('label', {}, 'Shape ', this.shapeBox)] : []),
    ];
    this.node = element(
      'fieldset',
      {},
      element('legend', {}, ...titled(input.name, describeType(input))),
      this.source,
      element('div', { className: 'controls' }, ...controls),
    );
    this.use(file);
  }

  /** Undefined if the box is empty. */
  shape(): number[] | undefined {
    const { value } = this.shapeBox;
    if (value === '') return undefined;
    const shape = parseShape(value);
    if (!shape)
      throw new Error(
        `The shape of '${this.input.name}' must look like 1x3x224x224, not '${value}'.`,
      );
    return shape;
  }

  /** Undefined if the input is random. */
  async read(engine: Engine): Promise<Value | undefined> {
    if (!this.file) return undefined;
    const { name } = this.input;
    const shape = this.shape();
    const file = { name, path: this.file.name, bytes: await bytesOf(this.file) };
    const values = await readValues(engine, file, [this.input], new Map(shape && [[name, shape]]));
    return values[0][1];
  }

  private use(file: File | undefined): void {
    this.file = file;
    this.source.textContent = file ? `From ${file.name}` : 'Seeded random values';
  }
}
