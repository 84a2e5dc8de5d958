// Usage: node tools/install.mjs <conda environment, 'hosts', or folder of a package.json...>
// Installs ahead of time what other commands would install when they need it.
import { existsSync } from 'node:fs';
import { ensureEnvironment } from './lib/environments.mjs';
import { ensureHost, hostNames } from './lib/hosts.mjs';
import { ensurePackages } from './lib/npm.mjs';
import { main } from './lib/process.mjs';

await main(async () => {
  for (const name of process.argv.slice(2)) {
    if (name === 'hosts') for (const host of hostNames) await ensureHost(host);
    else if (existsSync(new URL(`environments/${name}.yml`, import.meta.url)))
      await ensureEnvironment(name);
    else await ensurePackages(name);
  }
});
