import { join } from 'node:path';
import { invalidArgument } from '../core/errors.ts';
import { suggest } from '../core/suggest.ts';
import type { ServeOptions } from '../mcp/server.ts';
import { attach } from './attach.ts';
import { completion } from './completion.ts';
import { type CliDriver, relay } from './context.ts';
import { demo } from './demo.ts';
import { doctor } from './doctor.ts';
import { events } from './events.ts';
import { hookDrivers } from './hooks.ts';
import { log, start, status, stop, where } from './runtime.ts';
import { exec, read } from './session.ts';
import { setup } from './setup.ts';
import { edit, open, prompt, readBlock, run, wait } from './window.ts';

const mcp: CliDriver = ({ tools }, { dist, catalogue, config }) => {
  const known = [...new Set(catalogue.flatMap(({ tool }) => tool?.family ?? []))];
  const families = tools === undefined ? known : String(tools).split(',');
  const unknown = families.find((family) => !known.includes(family));
  if (unknown !== undefined)
    throw invalidArgument('--tools', `there is no family ${unknown}.${suggest(unknown, known)}`);
  // A bundle of its own, so that no other command pays for loading the MCP library.
  const { serve }: { serve(options: ServeOptions): void } = require(join(dist, 'mcp.cjs'));
  serve({ catalogue: catalogue.filter(({ tool }) => tool && families.includes(tool.family)), config, dist });
  return 0;
};

/** Commands that need more than one request and one printed reply. */
const DRIVERS: Record<string, CliDriver> = {
  mcp,
  setup,
  doctor,
  demo,
  completion,
  ...hookDrivers,
  prompt,
  events,
  log,
  where,
  open,
  run,
  read: readBlock,
  wait,
  edit,
  'runtime.status': status,
  'runtime.start': start,
  'runtime.stop': stop,
  'session.exec': exec,
  'session.read': read,
  'session.attach': attach,
};

export function driverFor(command: string): CliDriver {
  return DRIVERS[command] ?? relay(command);
}
