import { z } from 'zod';
import { invalidArgument } from '../../core/errors.ts';
import { OBSERVE_MS } from '../targets/target-handle.ts';
import { type AppCommand, type AppContext, operation } from './define.ts';
import { session, WEB } from './web-address.ts';

const area = z.enum(['local', 'session', 'cookie']);
const key = z.string().min(1).max(2000);

async function store(
  args: z.output<z.ZodObject<typeof session.ids>> & {
    area: 'local' | 'session' | 'cookie' | 'all';
    key?: string;
    value?: string;
  },
  context: AppContext,
) {
  const { area, key, value, targetId: view } = args;
  if (area === 'cookie' && /[;\p{Cc}]/u.test(`${key}${value}`))
    throw invalidArgument('value', "a cookie can't hold ; or control characters.");
  const { host } = context.apps.browsers.find(args);
  await host.call('lifecycle', { operation: 'store', view, area, key, value }, context.deadline.within(OBSERVE_MS));
  return { dispatched: true, ambiguous: false };
}

const STORING = { mutation: true, permission: 'app.lifecycle', handle: store } as const;

export const webStorage: AppCommand = {
  ...WEB,
  name: 'web-storage',
  summary: "Change the page's local storage, session storage or cookies. web-state reads them.",
  operations: {
    set: operation({
      ...STORING,
      summary: 'Set one key.',
      input: { ...session.ids, area, key, value: z.string().max(1_000_000) },
    }),
    remove: operation({ ...STORING, summary: 'Remove one key.', input: { ...session.ids, area, key } }),
    clear: operation({
      ...STORING,
      summary: 'Empty one area, or all that the site has stored.',
      input: { ...session.ids, area: z.enum([...area.options, 'all']).default('all') },
    }),
  },
};
