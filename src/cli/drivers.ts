import { join } from 'node:path';
import { invalidArgument } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import { attach } from './attach.ts';
import { loadBundle } from './bundles.ts';
import { type CliDriver, relay } from './context.ts';
import { doctor } from './doctor.ts';
import { events } from './events.ts';
import { goalDrivers } from './goal.ts';
import { hookDrivers } from './hooks.ts';
import { runtimeDrivers } from './runtime.ts';
import { exec, read, send } from './session.ts';
import { setup } from './setup.ts';
import { edit, open, prompt, readBlock, run, wait } from './window.ts';

const mcp: CliDriver = ({ tools }, { dist, catalogue, config }) => {
  const known = [...new Set(catalogue.flatMap(({ tool }) => tool?.family ?? []))];
  const families = tools === undefined ? known : String(tools).split(',');
  const unknown = families.find((family) => !known.includes(family));
  if (unknown !== undefined)
    throw invalidArgument('--tools', `there is no family ${unknown}.${suggest(unknown, known)}`);
  const served = catalogue.filter(({ tool }) => tool && families.includes(tool.family));
  loadBundle(dist, 'mcp').serve({ catalogue: served, listsAll: tools !== undefined, config, dist });
  return 0;
};

const demo: CliDriver = ({ headless }, { dist, config, json }) =>
  loadBundle(dist, 'demo').runDemo({
    tiller: [process.execPath, join(dist, 'tiller.cjs')],
    example: join(dist, '../examples/shop'),
    settingsFile: config.settings,
    headless: headless === true,
    json,
  });

const completion: CliDriver = ({ shell }, context) => {
  const script = loadBundle(context.dist, 'completion').completionScript(String(shell), context.dist);
  return context.succeed({ script }, script);
};

/** Commands that need more than one request and one printed reply. */
const DRIVERS: Record<string, CliDriver> = {
  mcp,
  setup,
  doctor,
  demo,
  completion,
  ...goalDrivers,
  ...hookDrivers,
  ...runtimeDrivers,
  prompt,
  events,
  open,
  run,
  read: readBlock,
  wait,
  edit,
  'session.exec': exec,
  'session.read': read,
  'session.send': send,
  'session.attach': attach,
};

export function driverFor(command: string): CliDriver {
  return DRIVERS[command] ?? relay(command);
}
