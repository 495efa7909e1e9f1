import type { ActionOf } from '../../../apps/model/actions.ts';
import { invalidArgument } from '../../../core/errors.ts';
import type { TabAction } from '../tab-action.ts';
import { changed } from './emulation.ts';
import { splitCredentials } from './logins.ts';
import { ruleOf } from './rules.ts';

/** Another tab or frame that is stuck, or behind a dialog, is not waited for longer. */
const APPLY_MS = 3000;

async function apply({ tab, deadline }: TabAction): Promise<void> {
  void tab.start();
  await deadline.tryWithin(APPLY_MS, tab.conditions.apply());
}

function change(call: TabAction, make: () => void): Promise<void> {
  return call.send('changing the conditions', () => {
    make();
    return apply(call);
  });
}

export async function emulate(call: TabAction, { action: _, ...given }: ActionOf<'emulate'>): Promise<void> {
  const { conditions } = call.tab;
  const { product } = await call.wait(call.browser.connection.browser.send('Browser.getVersion'));
  call.document = await call.top();
  await change(call, () => {
    conditions.browserVersion = product.replace(/^.*\//, '');
    conditions.emulated = changed(conditions.emulated, given);
  });
}

export async function addRule(call: TabAction, step: ActionOf<'mock' | 'block'>): Promise<void> {
  const { rules, directWorkers } = call.tab.conditions;
  const rule = { ...ruleOf(step), byCheck: call.request.byCheck };
  rules.assertRoom(rule);
  await change(call, () => rules.add(rule));
  if (directWorkers.size > 0)
    call.warn('worker_not_covered', 'A SharedWorker was running already, and may pass the rule by. Reload the page.');
}

export function unmock(call: TabAction, { url }: ActionOf<'unmock'>): Promise<void> {
  const { rules } = call.tab.conditions;
  return change(call, () => {
    const removed = rules.remove(url);
    call.outcome.result = { removed };
    const others = [...new Set(rules.all.map(({ step }) => step.url))].slice(-10);
    if (removed === 0 && others.length > 0)
      call.warn('rule_not_found', `No rule has that url. There are rules for ${others.join(', ')}.`);
  });
}

export async function authenticate(call: TabAction, step: ActionOf<'authenticate'>): Promise<void> {
  const { conditions } = call.tab;
  call.outcome.secret = true;
  const url = step.origin ?? call.tab.url;
  if (!/^https?:/i.test(url)) throw invalidArgument('origin', 'is needed, since the tab shows no http or https page.');
  const { origin } = new URL(url);
  conditions.logins.assertReplaceable(origin, step);
  await change(call, () => conditions.signIn(origin, step));
  call.outcome.result = { origin };
}

/** Puts the credentials of a URL in force, and gives the URL without them. */
export async function takeCredentials(call: TabAction, given: string): Promise<string> {
  const { url, origin, credentials } = splitCredentials(given);
  if (!credentials) return url;
  const { conditions } = call.tab;
  conditions.logins.assertReplaceable(origin, credentials);
  conditions.signIn(origin, credentials);
  await apply(call);
  return url;
}
