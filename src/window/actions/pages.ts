import { statSync } from 'node:fs';
import { z } from 'zod';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { spawnWithoutTerminals } from '../../process/descriptors.ts';
import { findProgram } from '../../process/programs.ts';
import { addressOf } from '../model/blocks/page.ts';
import {
  type ActionCall,
  type ActionResult,
  addBlock,
  define,
  folderOf,
  optionalText,
  pathOf,
  requireView,
  TAKES_PATH,
  takesText,
  unavailable,
} from './action.ts';

const OPENERS = ['page.open', 'page.open-tab', 'page.open-window', 'page.open-browser'];

const pageOf = ({ block }: ActionCall) => requireView(block, 'page');

export function askWhere({ workspace, block }: Pick<ActionCall, 'workspace' | 'block'>, url: string): undefined {
  workspace.show({ id: 'ask', url, block: block?.id, offers: OPENERS.map((name) => ({ action: `${name}:${url}` })) });
}

async function open(call: ActionCall, url: string, where: 'beside' | 'tab' | 'window'): Promise<ActionResult> {
  const page = call.workspace.create('page', { folder: folderOf(call), url });
  const made = addBlock(call, page, { beside: where === 'beside' ? call.block : undefined, focus: where !== 'window' });
  if (where === 'window') made.tab = (await call.workspaces.popOut(page, call.deadline)).tabOf(page)?.id;
  return { ...made, note: await page.go(url, call.deadline) };
}

function openInBrowser({ workspace: { env } }: ActionCall, url: string): undefined {
  const name = process.platform === 'darwin' ? 'open' : 'xdg-open';
  const opener = findProgram(name, env, '/');
  if (!opener) throw unavailable(`${name} is not installed, so the system's browser can't be asked.`);
  spawnWithoutTerminals(opener, [url], { env, detached: true, stdio: ['ignore', 'ignore', 'ignore'] })
    .on('error', () => {})
    .unref();
}

/** An action that takes a web address. Of these, the palette offers only `page.open`. */
const onAddress = (
  name: string,
  summary: string,
  use: (call: ActionCall, url: string) => Promise<object> | undefined,
) =>
  define({
    name,
    summary,
    ...(name !== 'page.open' && { unlisted: true }),
    ...takesText('url'),
    handle: ({ url }, call) => use(call, addressOf(url)),
  });

const step = (action: 'back' | 'forward') =>
  define({
    name: `page.${action}`,
    summary: `Go ${action}.`,
    view: 'page',
    policy: {},
    handle: (_, call) => pageOf(call).act({ action }, call.deadline),
  });

export const linkActions = [
  onAddress('page.ask', 'Ask where a page should open.', askWhere),
  onAddress('page.open-tab', 'Open a page in a new tab.', (call, url) => open(call, url, 'tab')),
  onAddress('page.open-window', 'Open a page in a window of its own.', (call, url) => open(call, url, 'window')),
  onAddress('page.open-browser', "Open a page in the system's browser.", openInBrowser),
];

export const pageActions = [
  onAddress('page.open', 'Open a URL, or a port of this machine, in a block beside the active one.', (call, url) =>
    open(call, url, 'beside'),
  ),
  onAddress('page.go', 'Load another address in the page.', async (call, url) => ({
    note: await pageOf(call).go(url, call.deadline),
  })),
  step('back'),
  step('forward'),
  define({
    name: 'page.reload',
    summary: 'Load the page again.',
    view: 'page',
    policy: {},
    handle: (_, call) => pageOf(call).reload(call.deadline),
  }),
  define({
    name: 'page.accept',
    summary: "Accept the page's dialog, with this text if it asks for one.",
    unlisted: true,
    ...takesText('text', optionalText),
    handle: ({ text }, call) =>
      pageOf(call).act({ action: 'dialog', accept: true, value: text || undefined }, call.deadline),
  }),
  define({
    name: 'page.dismiss',
    summary: "Dismiss the page's dialog.",
    unlisted: true,
    policy: {},
    handle: (_, call) => pageOf(call).act({ action: 'dialog', accept: false }, call.deadline),
  }),
  define({
    name: 'page.choose',
    summary: "Pick an option, by its place from 0, of the page's drop-down list that was last clicked.",
    unlisted: true,
    input: { index: z.int().min(0).max(999_999) },
    policy: {},
    handle: ({ index }, call) => pageOf(call).relay({ kind: 'choose', index }, call.deadline),
  }),
  define({
    name: 'page.upload',
    summary: 'Give a file to the page, which has just asked for one.',
    unlisted: true,
    ...TAKES_PATH,
    handle({ path: typed }, call) {
      const path = pathOf(call, typed);
      if (!quietly(() => statSync(path).isFile()))
        throw new TillerError('file_not_found', `There is no file ${path}.`, { path });
      return pageOf(call).relay({ kind: 'upload', path }, call.deadline);
    },
  }),
  define({
    name: 'page.pop-in',
    summary: "Close a page's own window, which moves the page back.",
    unlisted: true,
    policy: {},
    handle(_, { workspace, workspaces }) {
      if (!workspace.opener) throw unavailable("This is not a page's own window.");
      return workspaces.quit(workspace);
    },
  }),
  define({
    name: 'page.pop-out',
    summary: 'Move the page to a window of its own. It keeps its state and its target.',
    view: 'page',
    policy: {},
    handle: async (_, call) => ({ tab: (await call.workspaces.popOut(pageOf(call), call.deadline)).activeTab?.id }),
  }),
];
