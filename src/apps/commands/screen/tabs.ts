import { z } from 'zod';
import type { Deadline } from '../../../core/deadline.ts';
import type { BrowserSession } from '../../targets/browsers.ts';

export const LIST_MS = 3000;

const tabList = z.array(z.object({ targetId: z.string(), url: z.string(), title: z.string() })).default([]);

export async function askForTabs({ host }: BrowserSession, deadline: Deadline) {
  return tabList.parse((await host.call('lifecycle', { operation: 'list' }, deadline)).tabs);
}

/** Empty for a browser that doesn't answer soon. */
export const listTabs = (browser: BrowserSession, deadline: Deadline) =>
  askForTabs(browser, deadline.within(LIST_MS)).catch(() => []);
