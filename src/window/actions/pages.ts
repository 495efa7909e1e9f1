import { statSync } from 'node:fs';
import { z } from 'zod';
import type { AppAction } from '../../apps/model/actions.ts';
import { TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { spawnWithoutTerminals } from '../../process/descriptors.ts';
import { findProgram } from '../../process/programs.ts';
import { addressOf } from '../model/blocks/page.ts';
import { type ActionCall, action, addBlock, pathOf, requireView, unavailable, unlisted } from './action.ts';

const OPENERS = ['page.open', 'page.open-tab', 'page.open-window', 'page.open-browser'];

const pageOf = ({ block }: ActionCall) => requireView(block, 'page');

const act = (call: ActionCall, step: AppAction) => pageOf(call).act(step, call.deadline);

export function askWhere({ workspace, block }: Pick<ActionCall, 'workspace' | 'block'>, typed: string): void {
  const url = addressOf(typed);
  workspace.show({ id: 'ask', url, block: block?.id, offers: OPENERS.map((name) => ({ action: `${name}:${url}` })) });
}

const opening = (where: 'beside' | 'tab' | 'window') => async (call: ActionCall, typed: string) => {
  const url = addressOf(typed);
  const page = call.workspace.create('page', { folder: call.folder, url });
  const made = addBlock(call, page, { beside: where === 'beside' ? call.block : undefined, focus: where !== 'window' });
  if (where === 'window') made.tab = (await call.workspaces.popOut(page, call.deadline)).tabOf(page)?.id;
  return { ...made, note: await page.go(url, call.deadline) };
};

function openInBrowser({ env }: ActionCall, typed: string): void {
  const url = addressOf(typed);
  const name = process.platform === 'darwin' ? 'open' : 'xdg-open';
  const opener = findProgram(name, env, '/');
  if (!opener) throw unavailable(`${name} is not installed, so the system's browser can't be asked.`);
  spawnWithoutTerminals(opener, [url], { env, detached: true, stdio: ['ignore', 'ignore', 'ignore'] })
    .on('error', () => {})
    .unref();
}

export const linkActions = [
  unlisted('page.ask:url', 'Ask where a page should open.', askWhere),
  unlisted('page.open-tab:url', 'Open a page in a new tab.', opening('tab')),
  unlisted('page.open-window:url', 'Open a page in a window of its own.', opening('window')),
  unlisted('page.open-browser:url', "Open a page in the system's browser.", openInBrowser),
];

export const pageActions = [
  action('page.open:url', 'Open a URL, or a port of this machine, in a block beside the active one.', {
    run: opening('beside'),
  }),
  unlisted('page.go:url', 'Load another address in the page.', async (call, typed) => ({
    note: await pageOf(call).go(addressOf(typed), call.deadline),
  })),
  action('page.back', 'Go back.', { view: 'page', run: (call) => act(call, { action: 'back' }) }),
  action('page.forward', 'Go forward.', { view: 'page', run: (call) => act(call, { action: 'forward' }) }),
  action('page.reload', 'Load the page again.', { view: 'page', run: (call) => pageOf(call).reload(call.deadline) }),
  action('page.reset', 'End all that is emulated, mocked or blocked in the page, and load it again.', {
    view: 'page',
    run: (call) => pageOf(call).reset(call.deadline),
  }),
  unlisted('page.accept[:text]', "Accept the page's dialog, with this text if it asks for one.", (call, text) =>
    act(call, { action: 'dialog', accept: true, value: text || undefined }),
  ),
  unlisted('page.dismiss', "Dismiss the page's dialog.", (call) => act(call, { action: 'dialog', accept: false })),
  unlisted(
    'page.choose:index',
    "Pick an option, by its place from 0, of the page's drop-down list that was last clicked.",
    {
      schema: z.int().min(0).max(999_999),
      run: (call, index) => pageOf(call).relay({ kind: 'choose', index }, call.deadline),
    },
  ),
  unlisted('page.upload:path', 'Give a file to the page, which has just asked for one.', {
    takes: 'path',
    run(call, typed) {
      const path = pathOf(call, typed);
      if (!quietly(() => statSync(path).isFile()))
        throw new TillerError('file_not_found', `There is no file ${path}.`, { path });
      return pageOf(call).relay({ kind: 'upload', path }, call.deadline);
    },
  }),
  unlisted('page.pop-in', "Close a page's own window, which moves the page back.", ({ workspace, workspaces }) => {
    if (!workspace.opener) throw unavailable("This is not a page's own window.");
    return workspaces.quit(workspace);
  }),
  action('page.pop-out', 'Move the page to a window of its own. It keeps its state and its target.', {
    view: 'page',
    run: async (call) => ({ tab: (await call.workspaces.popOut(pageOf(call), call.deadline)).activeTab?.id }),
  }),
];
