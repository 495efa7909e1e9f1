import type { Problems } from '../../apps/model/problems.ts';
import type { Deadline } from '../../core/deadline.ts';
import type { BrowserTab } from './tab.ts';
import { TabCall } from './tab-call.ts';

/** The tab's console errors and failed requests since the last call of this. */
export async function takeProblems(tab: BrowserTab, deadline: Deadline): Promise<Problems | undefined> {
  const { consoleErrors, network } = tab;
  if (consoleErrors.isEmpty && network.failures.isEmpty) return undefined;
  // A page may have filled a password in by itself.
  await new TabCall(tab, deadline).askEach('reportPasswords');
  if (consoleErrors.isEmpty && network.failures.isEmpty) return undefined;
  return { consoleErrors: consoleErrors.take(), failedRequests: network.failures.take() };
}
