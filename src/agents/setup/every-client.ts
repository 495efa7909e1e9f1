import { type Failure, TillerError, toFailure } from '../../core/errors.ts';
import { CLIENTS, type Client } from './clients.ts';
import { type SetupOptions, type SetupReport, setUp } from './index.ts';
import { installedClients } from './installed.ts';

export type Outcome = ({ ok: true } & SetupReport) | (Failure & { client: Client });

export const changesAnything = (outcome: Outcome) =>
  outcome.ok && [...outcome.files, ...outcome.skills].some(({ change }) => change !== 'unchanged');

/** One client's broken file holds up no other client. */
export function setUpEach(clients: readonly Client[], options: Omit<SetupOptions, 'client'>): Outcome[] {
  const attempt = (client: Client): Outcome => {
    try {
      return { ok: true, ...setUp({ ...options, client }) };
    } catch (error) {
      return { ...toFailure(error), client };
    }
  };
  // A folder that two clients share was made for the first, and is empty only after the second has gone.
  return options.remove ? clients.toReversed().map(attempt).reverse() : clients.map(attempt);
}

/** What `tiller setup` with no name would do. Tiller is also taken out of a client that has been uninstalled. */
export function planForAll(options: Omit<SetupOptions, 'client' | 'dryRun'>): Outcome[] {
  const clients = options.remove ? CLIENTS : installedClients(options.env);
  if (clients.length === 0)
    throw new TillerError(
      'client_not_found',
      `No agent client is on PATH or has a settings folder. To set one up all the same, name it: ${CLIENTS.join(', ')}.`,
    );
  const plan = setUpEach(clients, { ...options, dryRun: true });
  return options.remove ? plan.filter((outcome) => !outcome.ok || changesAnything(outcome)) : plan;
}
