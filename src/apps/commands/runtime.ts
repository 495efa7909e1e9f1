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
    // The runtime puts the question, since this runs outside it.
    async consent(_, { runtime, caller, confirmed }) {
      await runtime.requireConsentToStop(caller, confirmed);
      return undefined;
    },
  },
});

const summary = 'Look at, start or stop the runtime that holds all browsers, operations and terminals.';

export const runtimeCommands = operationsOf({ name: 'runtime', summary, role: 'execution' }, [status, start, stop]);
