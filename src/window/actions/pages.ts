import { statSync } from 'node:fs';
import { invalidArgument, TillerError } from '../../core/errors.ts';
import { quietly } from '../../core/files.ts';
import { addressOf, PageBlock } from '../model/blocks/page.ts';
import { type Act, type Action, folderOf, pathOf, place, requireView, unavailable } from './action.ts';

const pageOf = (act: Act) => requireView(act, PageBlock, 'a page');

export const pageActions: Action[] = [
  {
    name: 'page.open',
    summary: 'Open a URL, or a port of this machine, in a block beside the active one.',
    argument: 'url',
    async run(act, typed) {
      const url = addressOf(typed);
      const page = new PageBlock(act.workspace, { folder: folderOf(act), url });
      return { ...place(act, page), note: await page.go(url, act.deadline) };
    },
  },
  {
    name: 'page.go',
    summary: 'Load another address in the page.',
    argument: 'url',
    unlisted: true,
    run: async (act, url) => ({ note: await pageOf(act).go(addressOf(url), act.deadline) }),
  },
  {
    name: 'page.back',
    summary: 'Go back.',
    view: 'page',
    run: (act) => pageOf(act).act({ action: 'back' }, act.deadline),
  },
  {
    name: 'page.forward',
    summary: 'Go forward.',
    view: 'page',
    run: (act) => pageOf(act).act({ action: 'forward' }, act.deadline),
  },
  {
    name: 'page.reload',
    summary: 'Load the page again.',
    view: 'page',
    run: (act) => pageOf(act).reload(act.deadline),
  },
  {
    name: 'page.accept',
    summary: "Accept the page's dialog, with this text if it asks for one.",
    argument: '[text]',
    unlisted: true,
    run: (act, value) => pageOf(act).act({ action: 'dialog', accept: true, value: value || undefined }, act.deadline),
  },
  {
    name: 'page.dismiss',
    summary: "Dismiss the page's dialog.",
    unlisted: true,
    run: (act) => pageOf(act).act({ action: 'dialog', accept: false }, act.deadline),
  },
  {
    name: 'page.choose',
    summary: "Pick an option, by its place from 0, of the page's drop-down list that was last clicked.",
    argument: 'index',
    unlisted: true,
    run(act, index) {
      if (!/^\d{1,6}$/.test(index)) throw invalidArgument('index', 'must be a whole number.');
      return pageOf(act).relay({ kind: 'choose', index: Number(index) }, act.deadline);
    },
  },
  {
    name: 'page.upload',
    summary: 'Give a file to the page, which has just asked for one.',
    argument: 'path',
    unlisted: true,
    run(act, typed) {
      const path = pathOf(act, typed);
      if (!quietly(() => statSync(path).isFile()))
        throw new TillerError('file_not_found', `There is no file ${path}.`, { path });
      return pageOf(act).relay({ kind: 'upload', path }, act.deadline);
    },
  },
  {
    name: 'page.pop-in',
    summary: "Close a page's own window, which moves the page back.",
    unlisted: true,
    run({ workspace, all }) {
      if (!workspace.home) throw unavailable("This is not a page's own window.");
      return all.quit(workspace);
    },
  },
  {
    name: 'page.pop-out',
    summary: 'Move the page to a window of its own. It keeps its state and its target.',
    view: 'page',
    run: async (act) => ({ tab: (await act.all.popOut(pageOf(act), act.deadline)).activeTab?.id }),
  },
];
