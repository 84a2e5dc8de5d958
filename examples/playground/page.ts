// The build bundles this file as bundle.js. It shares the command's file readers, so it imports the
// package's source.
import { apiFor } from '../../js/api/api.js';
import type { Receipt } from '../../js/api/receipts.js';
import { outline } from '../../js/api/toolbox.js';
import type { SessionOptions } from '../../js/engine/options.js';
import { describeType } from '../../js/files/describe.js';
import { wasmEngine } from '../../js/wasm/engine.js';
import { webPlatform } from '../../js/web/platform.js';
import type { NamedValues } from '../../js/wire/values.js';
import { byId, bytesOf, element, titled } from './dom.js';
import { InputField } from './input-field.js';
import { showOutputs, showProfile } from './results.js';
import digitModel from '../digits/model.onnx';
import digitSample from '../digits/sample.json';

interface Model {
  readonly file: File;
  readonly externalData: { path: string; data: File }[];
  readonly fields: InputField[];
}

const getEngine = wasmEngine(webPlatform);
const isonnx = apiFor(getEngine);

let model: Model | undefined;
let shown: { file: File; inputs: NamedValues; options: SessionOptions } | undefined;
let work = new AbortController();

function say(place: string, text: string, className = ''): void {
  byId(place).replaceChildren(element('span', { className }, text));
}

/** Starts a task in place of the one before, and shows its error in `place`. */
function start(place: string, label: string, task: (signal: AbortSignal) => Promise<void>): void {
  work.abort();
  const mine = (work = new AbortController());
  say(place, label);
  task(mine.signal).catch((error: Error) => {
    if (!mine.signal.aborted) say(place, error.message, 'bad');
    else if (byId(place).textContent === label && (work === mine || place !== 'status'))
      say(place, 'Stopped.');
  });
}

async function chosenInputs({ fields }: Model): Promise<NamedValues> {
  const engine = await getEngine();
  const entries = fields.map(
    async (field) => [field.input.name, await field.read(engine)] as const,
  );
  return Object.fromEntries(await Promise.all(entries));
}

async function run(current: Model, signal: AbortSignal): Promise<void> {
  byId('result').hidden = true;
  const { file, externalData, fields } = current;
  const options = { externalData, seed: BigInt(byId<HTMLInputElement>('seed').value) };
  // A new session, since random operators give other numbers in each later run.
  const session = await isonnx.InferenceSession.create(file, { ...options, signal });
  try {
    const shapes = Object.fromEntries(
      fields.flatMap((field) =>
        field.shape() ? [[field.input.name, field.shape() ?? []] as const] : [],
      ),
    );
    const inputs = await isonnx.randomInputs(session, {
      given: await chosenInputs(current),
      shapes,
      seed: options.seed,
    });
    const outputs = await session.run<NamedValues>(inputs, { signal });
    await showProfile(session, inputs, signal);
    showOutputs(await getEngine(), outputs);
    byId('fingerprint').textContent = await isonnx.fingerprint(outputs);
    shown = { file, inputs, options };
    byId('result').hidden = false;
    say('status', `Ran on WebAssembly, with the ${session.report.instructionSet} kernels.`);
  } finally {
    void session.release();
  }
}

function open(files: File[], sample?: File): void {
  const file = files.find(({ name }) => /\.onnx$/i.test(name)) ?? files[0];
  if (!file) return;
  start('status', 'Running…', async (signal) => {
    model = undefined;
    byId('form').hidden = byId('result').hidden = true;
    byId('verdict').replaceChildren();
    byId('model-name').replaceChildren(element('code', {}, file.name));
    const { inputs, outputs, externalBytes, parameters } = outline(
      await getEngine(),
      await bytesOf(file),
    );
    signal.throwIfAborted();
    const externalData = Object.keys(externalBytes).map((path) => {
      const data = files.find(({ name }) => name === path.split('/').at(-1));
      if (!data)
        throw new Error(`This model keeps weights in '${path}'. Choose both files together.`);
      return { path, data };
    });
    model = { file, externalData, fields: inputs.map((input) => new InputField(input, sample)) };
    byId('model-name').replaceChildren(
      ...titled(file.name, `${parameters.toLocaleString('en')} parameters`),
    );
    byId('inputs').replaceChildren(...model.fields.map(({ node }) => node));
    byId('declared-outputs').replaceChildren(
      ...outputs.map((output) => element('p', {}, ...titled(output.name, describeType(output)))),
    );
    byId('form').hidden = false;
    await run(model, signal);
  });
}

function openEmbedded(): void {
  open(
    [new File([digitModel], 'digits/model.onnx')],
    new File([JSON.stringify(digitSample)], 'digits/sample.json'),
  );
}

async function saveReceipt(signal: AbortSignal): Promise<void> {
  if (!shown) return;
  const { receipt } = await isonnx.runWithReceipt(shown.file, shown.inputs, {
    ...shown.options,
    signal,
  });
  const blob = new Blob([`${JSON.stringify(receipt, null, 2)}\n`], { type: 'application/json' });
  element('a', { href: URL.createObjectURL(blob), download: 'receipt.json' }).click();
  const needsFiles = Object.values(receipt.inputs).some(({ random }) => !random);
  say(
    'status',
    `Saved receipt.json.${needsFiles ? ' Checking it needs the same input files.' : ''}`,
  );
}

function checkReceipt(file: File | undefined): void {
  if (!file) return;
  start('verdict', 'Checking…', async (signal) => {
    if (!model) throw new Error('Choose a model first.');
    const text = await file.text();
    const recorded = (JSON.parse(text) as Partial<Receipt> | null)?.inputs;
    const chosen = Object.entries(await chosenInputs(model));
    const inputs = Object.fromEntries(chosen.filter(([name]) => !recorded?.[name]?.random));
    const options = { inputs, externalData: model.externalData, signal };
    const differences = await isonnx.verifyReceipt(model.file, text, options);
    const holds = differences.length === 0;
    say(
      'verdict',
      `${file.name} ${holds ? 'holds: this page gives the same bits' : 'does not hold'}.`,
      holds ? 'good' : 'bad',
    );
    byId('verdict').append(...differences.map(({ message }) => element('p', {}, message)));
  });
}

function onChoice(id: string, use: (files: File[]) => void): void {
  const chooser = byId<HTMLInputElement>(id);
  chooser.onchange = (): void => {
    use([...(chooser.files ?? [])]);
    // Or else choosing the same file again would do nothing.
    chooser.value = '';
  };
}

onChoice('model-file', open);
onChoice('receipt-file', ([file]) => checkReceipt(file));
byId('embedded').onclick = openEmbedded;
byId('stop').onclick = (): void => work.abort();
byId('save-receipt').onclick = (): void => start('status', 'Making the receipt…', saveReceipt);
byId('form').onsubmit = (event): void => {
  event.preventDefault();
  start('status', 'Running…', (signal) => run(model as Model, signal));
};

document.ondragover = (event): void => {
  event.preventDefault();
  document.body.classList.add('dragging');
};
document.ondragleave = (): void => document.body.classList.remove('dragging');
document.ondrop = (event): void => {
  document.body.classList.remove('dragging');
  if ((event.target as HTMLElement).matches('input[type=file]')) return;
  event.preventDefault();
  const files = [...(event.dataTransfer?.files ?? [])];
  if (files.length === 1 && /\.json$/i.test(files[0].name)) checkReceipt(files[0]);
  else open(files);
};

openEmbedded();
