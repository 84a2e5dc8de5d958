// Fails on an include or an import that points the wrong way. docs/architecture.md shows the layers.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A folder may use itself and those before it. */
const order = {
  core: 'include base simd math graph backend cpu ops model executor optimizer session wire',
  js: 'generated/enums base tensors wire generated engine api wasm files web node cli',
};

/** What some layers may not use, though it comes before them. */
const bans = [
  {
    from: /^core\/ops\//,
    to: /^core\/(cpu\/|base\/(threads|team)\.h)/,
    why: 'an operator knows no provider and no threads',
  },
  {
    from: /^core\/model\//,
    to: /^core\/(cpu\/|ops\/(?!(registry|definition)\.h))/,
    why: 'the importer only asks for definitions',
  },
  { from: /^core\/(executor|optimizer)\//, to: /^core\/model\//, why: 'it works on graphs alone' },
  {
    from: /^native\/cuda\//,
    to: /^core\/(?!include|base|simd|math|backend)/,
    why: 'a provider implements backend/',
  },
];

/** Who may include which of the headers that are not the project's or the language's. */
const outsiders = [
  { header: /^(onnx|google)\//, users: 'core/model/' },
  {
    header:
      /^(Eigen|unsupported|fast_float|mbedtls|nlohmann|re2)\/|^\w+$|^(assert|math|std\w+|utf8)\.h$/,
    users: 'core/',
  },
  { header: /^(immintrin|cpuid|arm_neon|wasm_simd128|cuda_fp16)\.h$/, users: 'core/' },
  { header: /./, users: 'core/base/os/' },
];
const systemMacro = /\b(__EMSCRIPTEN__|__linux__|__APPLE__|_WIN32)\b/;

/** @returns {number} the place in its order of the layer that holds the file, or -1 */
function depthOf(/** @type {string} */ path) {
  const [, top, rest] = /^(core|js)\/(.*)/.exec(path) ?? [];
  const layers = order[/** @type {'core' | 'js'} */ (top)]?.split(' ') ?? [];
  return layers.findIndex((layer) => rest.startsWith(`${layer}/`) || rest === `${layer}.ts`);
}

/**
 * @param {string} root
 * @param {string} path
 * @param {string} text
 * @returns {string[]} the project's files that this one uses
 */
function usedBy(root, path, text) {
  if (path.endsWith('.ts')) {
    const names = [...text.matchAll(/(?:from |import ?\(?)'(\.[^']*)\.js'/g)];
    return names.map(([, name]) => join(dirname(path), `${name}.ts`));
  }
  return [...text.matchAll(/^# *include "(.+)"/gm)].flatMap(([, name]) => {
    const places = [dirname(path), 'core', 'core/include'].map((folder) => join(folder, name));
    return places.find((place) => existsSync(join(root, place))) ?? [];
  });
}

/** @returns {string[]} each circle of files, once */
function circlesIn(/** @type {Map<string, string[]>} */ uses) {
  const done = new Set();
  /** @type {(file: string, trail: string[]) => string[]} */
  const visit = (file, trail) => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(' -> ')];
    if (done.has(file)) return [];
    done.add(file);
    return (uses.get(file) ?? []).flatMap((next) => visit(next, [...trail, file]));
  };
  return [...uses.keys()].flatMap((file) => visit(file, []));
}

/**
 * @param {string} root
 * @param {string[]} files relative to it
 * @returns {string[]} a line for each fault
 */
export function layerFaults(root, files) {
  const faults = [];
  const uses = new Map();
  for (const path of files) {
    const text = readFileSync(join(root, path), 'utf8');
    const isLayered = /^(core|js)\//.test(path);
    if (isLayered && depthOf(path) < 0) faults.push(`${path} is in no layer`);
    uses.set(path, usedBy(root, path, text));
    for (const used of uses.get(path)) {
      const ban = bans.find(({ from, to }) => from.test(path) && to.test(used));
      if (ban) faults.push(`${path} may not use ${used}: ${ban.why}`);
      if (isLayered && depthOf(used) > depthOf(path))
        faults.push(`${path} may not use ${used}, which is in a later layer`);
    }
    if (!path.startsWith('core/')) continue;
    for (const [, name] of text.matchAll(/^# *include <(.+)>/gm)) {
      const users = outsiders.find(({ header }) => header.test(name))?.users ?? '';
      if (!path.startsWith(users)) faults.push(`${path} includes <${name}>, which is for ${users}`);
    }
    if (!path.startsWith('core/base/os/') && systemMacro.test(text)) {
      faults.push(`${path} asks for the operating system, which is for core/base/os/`);
    }
  }
  return [...faults, ...circlesIn(uses).map((circle) => `these use each other: ${circle}`)];
}
