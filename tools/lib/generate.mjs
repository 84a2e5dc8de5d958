// Writes js/generated from the core's headers and its message layouts.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './cache.mjs';

const read = (/** @type {string} */ path) =>
  readFileSync(join(root, 'core', path), 'utf8').replace(/\/\/.*/g, '');

const camel = (/** @type {string} */ name) =>
  name.toLowerCase().replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const lowerFirst = (/** @type {string} */ name) => name[0].toLowerCase() + name.slice(1);

/**
 * @param {string} path
 * @param {string} name
 * @param {(enumerator: string) => string} rename
 * @returns {Record<string, number>}
 */
function readEnum(path, name, rename) {
  const body = new RegExp(`enum (?:class )?${name}\\b[^{]*{([^}]*)}`).exec(read(path))?.[1];
  if (!body) throw new Error(`core/${path} has no enum ${name}`);
  let next = 0;
  return Object.fromEntries(
    [...body.matchAll(/(\w+)(?: = (\d+))?/g)].map(([, enumerator, stated]) => {
      if (stated) next = Number(stated);
      return [rename(enumerator), next++];
    }),
  );
}

function enums() {
  const words = (/** @type {string} */ name) =>
    name
      .slice(1)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
  const constants = {
    commands: readEnum('include/isonnx/c_api.h', 'isonnx_command', (name) =>
      camel(name.replace('ISONNX_', '')),
    ),
    elementTypes: readEnum('include/isonnx/element_type.h', 'ElementType', (name) =>
      name.slice(1).toLowerCase(),
    ),
    errorCodes: readEnum('include/isonnx/error.h', 'ErrorCode', (name) =>
      words(name).replaceAll(' ', '_').toUpperCase(),
    ),
    valueKinds: Object.keys(readEnum('include/isonnx/value.h', 'ValueKind', words)),
    valueTags: readEnum('wire/message.cpp', 'ValueTag', words),
    maxThreads: Number(/kMaxThreads = (\d+)/.exec(read('base/threads.h'))?.[1]),
  };
  return Object.entries(constants).map(
    ([name, value]) => `export const ${name} = ${JSON.stringify(value)} as const;`,
  );
}

/**
 * For each form of core/wire/forms.h: its type, what writes `$` to `to`, and what reads it from
 * `from`.
 * @type {Record<string, {type: string, given?: string, write?: string, read?: string}>}
 */
const forms = {
  Number: { type: 'number', write: 'to.number($)', read: 'from.number()' },
  Flag: { type: 'boolean', write: 'to.number($)', read: 'from.number() !== 0' },
  Limit: { type: 'number', write: 'to.number(Math.min($, Number.MAX_SAFE_INTEGER))' },
  Halves: { type: 'bigint', write: 'to.halves($)' },
  Element: { type: 'ElementType', write: 'to.number(elementTypes[$])' },
  Text: { type: 'string', write: 'to.text($)', read: 'from.text()' },
  Sizes: {
    type: 'readonly number[]',
    write: 'to.list($, (size) => to.number(size))',
    read: 'from.list(() => from.number())',
  },
  Array: {
    type: 'TensorLike',
    write: "writeTensor(to, $, 'the tensor')",
    read: 'readTensor(from)',
  },
  Values: {
    type: 'Map<string, Value>',
    given: 'GivenValues',
    write: 'writeNamedValues(to, $)',
    read: 'readNamedValues(from)',
  },
  Bytes: { type: 'Uint8Array', write: 'to.buffer($)' },
  OwnBytes: { type: 'Uint8Array', read: 'from.buffer()' },
  Source: {
    type: 'string | Uint8Array',
    write: "typeof $ === 'string' ? to.text($) : to.text('').buffer($)",
  },
};

/** @returns {Required<Omit<(typeof forms)[string], 'given'>> & {record?: string}} */
function formOf(/** @type {string} */ name, /** @type {boolean} */ isGiven) {
  const [, container, inner] = /^(\w+)<(.+)>$/.exec(name) ?? [];
  if (!container) {
    const form = forms[name] ?? {
      type: name,
      write: `write${name}(to, $)`,
      read: `read${name}(from)`,
      record: name,
    };
    return { write: '', read: '', ...form, type: (isGiven && form.given) || form.type };
  }
  const item = formOf(inner, isGiven);
  const writeItem = item.write.replaceAll('$', 'item');
  if (container === 'Optional') {
    const write = `to.optional($, (item) => ${writeItem})`;
    return { ...item, type: `${item.type} | undefined`, write };
  }
  if (container === 'List') {
    const type = `${isGiven ? 'readonly ' : ''}${item.type}[]`;
    return {
      ...item,
      type,
      write: `to.list($, (item) => ${writeItem})`,
      read: `from.list(() => ${item.read})`,
    };
  }
  return {
    ...item,
    type: `Record<string, ${item.type}>`,
    write: `to.list(Object.entries($), ([name, item]) => (to.text(name), ${writeItem}))`,
    read: `Object.fromEntries(from.list(() => [from.text(), ${item.read}] as const))`,
  };
}

/** Requests and their records get functions that write them, and replies ones that read them. */
function messages() {
  const layouts = new Map(
    read('wire/messages.inc')
      .split(/^(?=RECORD|MESSAGE)/m)
      .slice(1)
      .map((text) => [
        /\((\w+)/.exec(text)?.[1] ?? '',
        [...text.matchAll(/FIELD\((\w+), ([\w<>]+)\)/g)].map(([, name, form]) => [
          camel(name),
          form,
        ]),
      ]),
  );
  const lines = [
    "import type { ElementType } from '../tensors/element-types.js';",
    "import type { TensorLike } from '../tensors/tensor.js';",
    "import { type Message, type Reader, Writer } from '../wire/message.js';",
    "import { type GivenValues, type Value, readNamedValues, readTensor, writeNamedValues, writeTensor } from '../wire/values.js';",
    "import { commands, elementTypes } from './enums.js';",
  ];
  const isGiven = new Map(
    [...layouts.keys()].flatMap((name) =>
      /Re(quest|ply)$/.test(name) ? [[name, name.endsWith('Request')]] : [],
    ),
  );
  for (const [name, given] of isGiven) {
    const fields = (layouts.get(name) ?? []).map(([field, form]) => ({
      field,
      ...formOf(form, given),
    }));
    for (const { record } of fields) if (record) isGiven.set(record, given);
    const members = fields
      .map(
        ({ field, type }) => `readonly ${field}${type.endsWith('undefined') ? '?' : ''}: ${type};`,
      )
      .join(' ');
    const writes = fields
      .map(({ field, write }) => `${write.replaceAll('$', `value.${field}`)};`)
      .join(' ');
    const reads = fields.map(({ field, read }) => `${field}: ${read}`).join(', ');
    lines.push(`export interface ${name} { ${members} }`);
    if (name.endsWith('Request')) {
      const command = lowerFirst(name.replace(/Request$/, ''));
      const parameter = fields.length > 0 ? `value: ${name}` : '';
      lines.push(
        `export function ${lowerFirst(name)}(${parameter}): Message { const to = new Writer(commands.${command}); ${writes} return to.finish(); }`,
      );
    } else if (given) {
      lines.push(`function write${name}(to: Writer, value: ${name}): void { ${writes} }`);
    } else {
      lines.push(`export function read${name}(from: Reader): ${name} { return { ${reads} }; }`);
    }
  }
  return lines;
}

export function generateSources() {
  const folder = join(root, 'js/generated');
  mkdirSync(folder, { recursive: true });
  for (const [name, lines] of Object.entries({ enums: enums(), messages: messages() })) {
    const head = '// Written by tools/lib/generate.mjs.';
    writeFileSync(join(folder, `${name}.ts`), [head, ...lines, ''].join('\n'));
  }
}
