// Checks that emulated machines give the golden fingerprints, and that every kernel ran on them.
import { build, jobs as parallelJobs } from '../../tools/lib/cmake.mjs';
import { GOLDEN_DIGITS, GOLDEN_SUITES, readGolden } from '../support/golden.mjs';
import { startTarget } from '../support/worker.mjs';
import { buildOf, emulate, hostsOf } from './emulate.mjs';

const suiteOf = (name) => name.split('/')[0];

/** The `kernels` suite runs on each instruction set and in each profile, and others as by default. */
function jobsFor(machine, names) {
  const variants = machine.sets.flatMap((instructionSet) =>
    ['fused', 'unfused'].map((numerics) => ({ instructionSet, numerics })),
  );
  return names.flatMap((name) => {
    const isReal = suiteOf(name) === 'real';
    const place = isReal ? { intraOpNumThreads: 2 } : { intraOpNumThreads: 1, runOn: 'caller' };
    return (suiteOf(name) === 'kernels' ? variants : [{}]).map((variant) => ({
      label: [name, ...Object.values(variant)].join(' '),
      name,
      options: { ...place, ...variant },
    }));
  });
}

/** What has no golden fingerprint is compared with this machine's own. */
function startExpecting() {
  const golden = new Map(GOLDEN_SUITES.flatMap((suite) => [...readGolden(suite)]));
  const here = startTarget('native');
  async function fingerprintsOf({ name, options: { numerics = 'fused' } }) {
    if (numerics === 'fused' && GOLDEN_SUITES.includes(suiteOf(name))) return golden.get(name);
    return (await here.check(name, { numerics })).fingerprints;
  }
  return { fingerprintsOf, end: () => here.end() };
}

/** Returns a summary, or throws. */
async function checkMachine(machine, names, expected) {
  const jobs = jobsFor(machine, names);
  const result = await emulate(machine, jobs);
  const problems = [...result.skippedInstructionSets];
  if (`${result.instructionSets}` !== `${machine.sets}`) {
    problems.push(`it has the instruction sets ${result.instructionSets}, not ${machine.sets}`);
  }
  for (const job of jobs) {
    const found = result.fingerprints[job.label].map((hash) => hash.slice(0, GOLDEN_DIGITS));
    const wanted = await expected.fingerprintsOf(job);
    if (`${found}` !== `${wanted}`) problems.push(`${job.label} gives ${found}, not ${wanted}`);
  }
  const due = result.functions.filter(
    ({ name }) => machine.kernels.test(name) && !machine.unreachable?.test(name),
  );
  if (machine.kernels && due.length === 0) problems.push('no kernel function was found');
  for (const { id, name } of due) {
    if (!result.reached.includes(id)) problems.push(`no case reaches ${name}`);
  }
  if (problems.length > 0) throw new Error(problems.join('\n  '));
  const reach = due.length > 0 ? `, through all ${due.length} of its kernel functions` : '';
  return `${jobs.length} runs have the right bits${reach}`;
}

/** `casesFor` gives the names of a machine's cases. dist/ must be built. */
export async function checkMachines(machines, casesFor, omissions) {
  const waiting = [];
  for (const machine of machines) {
    if (!(await omissions.provideFor(`'${machine.name}'`, hostsOf(machine)))) continue;
    if (machine.runner === 'cpp') await build(buildOf(machine), ['isonnx_fingerprints']);
    waiting.push(machine);
  }
  const expected = startExpecting();
  const failed = [];
  async function work() {
    for (let machine; (machine = waiting.shift());) {
      const began = performance.now();
      const summary = await checkMachine(machine, casesFor(machine), expected).catch((error) => {
        failed.push(machine.name);
        return `FAILED:\n  ${error.message}`;
      });
      console.error(
        `${machine.name}, ${((performance.now() - began) / 1000).toFixed(0)} s: ${summary}`,
      );
    }
  }
  await Promise.all(Array.from({ length: Number(parallelJobs) }, work));
  await expected.end();
  if (failed.length > 0) throw new Error(`wrong on ${failed.join('; ')}`);
}
