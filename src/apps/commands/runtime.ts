import { z } from 'zod';
import { commandsOf } from '../../command/command.ts';
import type { ClientServices } from '../front.ts';
import { type ClientFacts, operationsOf } from './define.ts';

const define = commandsOf<ClientServices, ClientFacts>();

const status = define({
  name: 'status',
  summary: 'Say whether it runs, and what it holds. This never starts it.',
  inClient: true,
  effect: 'reads',
  policy: {},
  handle: async (_, { runtime }) => ({ command: 'runtime', ...(await runtime.status()) }),
});

const start = define({
  name: 'start',
  summary: 'Start it. Any command that needs it does so too.',
  inClient: true,
  policy: {},
  handle: async (_, { runtime }) => ({ command: 'runtime', ...(await runtime.start()) }),
});

const stop = define({
  name: 'stop',
  summary: 'Cancel every operation, and end every browser and terminal.',
  inClient: true,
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
  handle: async (_, { runtime }) => ({ command: 'runtime', ...(await runtime.stop()) }),
});

const summary = 'Look at, start or stop the runtime that holds all browsers, operations and terminals.';

export const runtimeCommands = operationsOf({ name: 'runtime', summary, role: 'execution' }, [status, start, stop]);
