import { z } from 'zod';
import type { Deadline } from '../../../core/deadline.ts';
import type { BrowserSession } from '../../targets/browsers.ts';

export const LIST_MS = 3000;

const tabList = z.array(z.object({ targetId: z.string(), url: z.string(), title: z.string() })).default([]);

/** Empty for a browser that doesn't answer. */
export async function listTabs({ host }: BrowserSession, deadline: Deadline) {
  const listed = await host.call('lifecycle', { operation: 'list' }, deadline.within(LIST_MS)).catch(() => undefined);
  return tabList.parse(listed?.tabs);
}
