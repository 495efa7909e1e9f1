import { z } from 'zod';
import { commandsOf } from '../../command/command.ts';
import type { ClientServices } from '../front.ts';
import { type ClientFacts, operationsOf } from './define.ts';

const define = commandsOf<ClientServices, ClientFacts>();

const control = (name: 'status' | 'start' | 'stop') => ({
  name,
  inClient: true as const,
  handle: async (_: object, { runtime }: ClientServices) => ({ command: 'runtime', ...(await runtime[name]()) }),
});

const status = define({
  ...control('status'),
  summary: 'Say whether it runs, and what it holds. This never starts it.',
  effect: 'reads',
  policy: {},
});

const start = define({ ...control('start'), summary: 'Start it. Any command that needs it does so too.', policy: {} });

const stop = define({
  ...control('stop'),
  summary: 'Cancel every operation, and end every browser and terminal.',
  effect: 'destroys',
  input: { confirm: z.boolean().optional().describe('True once the person has agreed that live terminals end.') },
  policy: {
    async consent(_, { runtime, confirmed }) {
      const found = confirmed ? undefined : await runtime.status();
      // A runtime that doesn't say what it holds may hold any number.
      if (!found || found.status === 'stopped' || found.sessions === 0) return undefined;
      const cost = `Stopping the runtime would end ${found.sessions ?? 'its'} live terminal sessions`;
      return { kind: 'close_session', what: 'runtime stop', cost };
    },
  },
});

const summary = 'Look at, start or stop the runtime that holds all browsers, operations and terminals.';

export const runtimeCommands = operationsOf({ name: 'runtime', summary, role: 'execution' }, [status, start, stop]);
