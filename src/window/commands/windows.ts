import { existsSync } from 'node:fs';
import { z } from 'zod';
import { requireConsent } from '../../command/consent.ts';
import { confirm, systemText } from '../../command/fields.ts';
import { presentNothing, presentTable } from '../../command/present.ts';
import { currentEnvironment } from '../../core/caller.ts';
import { missingArgument, TillerError } from '../../core/errors.ts';
import { removeFile } from '../../core/files.ts';
import { resolveTyped } from '../../core/paths.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import type { Actor } from '../actions/action.ts';
import { describeLosses, lossesOf, riskOf } from '../actions/asking.ts';
import { checkWorkspaceName, openWorkspace, quitOrAsk } from '../actions/window.ts';
import { nearestFolder } from '../model/blocks/block.ts';
import { layoutPath } from '../model/layout-file.ts';
import { MAIN } from '../model/workspaces.ts';
import { setPreference } from '../settings/set.ts';
import { actorOf, asTool, define } from './shared.ts';

export const open = define({
  name: 'open',
  ...asTool('open', 'Open the window that you share with the person. Other window_ tools need it.'),
  summary: 'Open the window with its last layout, and return when it is ready.',
  details: 'With no display it opens headless. A window that is open already comes to the front.',
  startsProcess: true,
  input: {
    folder: systemText.min(1).optional().describe('Go to a terminal in this folder, opening a tab for it if need be.'),
    headless: z.boolean().optional().describe('The same page, in a browser without a display.'),
  },
  cli: { positionals: ['folder'], examples: ['tiller open', 'tiller open ~/shop --headless'] },
  policy: { reads: ['folder'] },
  async handle(args, { workspaces, caller, deadline }) {
    const env = caller.env ?? currentEnvironment();
    const folder = args.folder === undefined ? undefined : checkFolder(resolveTyped(caller.cwd, args.folder, env.HOME));
    const own = workspaces.findBlock(caller.block)?.workspace;
    const opening = { folder, fallback: nearestFolder(caller.cwd), headless: args.headless === true, env };
    const { name, window, activeTab, problems } = await workspaces.show(
      own?.file ? own.name : undefined,
      opening,
      deadline,
    );
    return {
      window: name,
      headless: window?.headless,
      activeTab: activeTab?.id,
      activeBlock: activeTab?.active.id,
      note: problems.join(' ') || undefined,
    };
  },
});

export const quit = define({
  name: 'quit',
  summary: "Close every window and end its shells. Agents' sessions go on, and the layout is kept.",
  details: 'If something is running or not saved, the window asks and this exits with 1.',
  effect: 'destroys',
  needsWindow: true,
  input: { force: z.boolean().optional().describe("Don't ask."), confirm },
  cli: { examples: ['tiller quit', 'tiller quit --force'] },
  policy: {},
  async handle({ force, confirm }, context) {
    const { workspaces, caller } = context;
    const isSure = confirm || (force && caller.origin === 'person');
    // Blocks whose window was lost can be ended too, though nobody is there to be asked.
    if (isSure && workspaces.open.length === 0 && workspaces.loaded.length > 0)
      return workspaces.stop().then(() => ({}));
    const actor = actorOf({ ...context, confirmed: isSure === true });
    const { asked } = await quitOrAsk(actor);
    const { panel } = actor.workspace;
    if (!asked || panel?.id !== 'confirm') return {};
    if (force) requireConsent(actor, riskOf(panel.losses));
    const message = `${describeLosses(panel.losses)}, so the window is asking. Answer there, or use --force.`;
    throw new TillerError('confirmation_required', message, { kind: 'close_session', what: 'quit' });
  },
  present: presentNothing,
});

async function deleteWorkspace(actor: Actor, name: string): Promise<void> {
  const { all } = actor;
  const { config, preferences } = all.services;
  if (name === MAIN) throw new TillerError('workspace_in_use', `The workspace ${MAIN} can't be deleted.`);
  if (!all.names.includes(name))
    throw new TillerError('workspace_not_found', `There is no workspace ${name}. There are: ${all.names.join(', ')}.`);
  requireConsent(actor, {
    kind: 'close_session',
    what: `workspace delete ${name}`,
    cost: `This deletes the workspace ${name}`,
  });
  const loaded = all.loaded.find((workspace) => workspace.name === name);
  const losses = await lossesOf(
    loaded?.tabs.flatMap((tab) => (tab.isAgents ? [] : tab.blocks)) ?? [],
    actor.caller.block,
  );
  if (losses.length > 0 && !actor.confirmed)
    throw new TillerError(
      'confirmation_required',
      `In ${name}, ${describeLosses(losses)}. To delete it all the same, repeat this with confirm:true.`,
    );
  if (loaded) await all.quit(loaded, true);
  for (const path of [layoutPath(config, name), preferences.workspaces.file(name).path]) removeFile(path);
}

export const workspace = define({
  name: 'workspace',
  ...asTool('workspace', 'Separate project windows.'),
  summary: 'List, open, make or delete workspaces: project windows with tabs of their own.',
  details: "A new one starts in the caller's folder. open makes one that isn't there.",
  effect: 'destroys',
  needsWindow: true,
  input: {
    operation: z.enum(['list', 'open', 'new', 'delete']).describe('What to do.'),
    name: z.string().optional().describe('The workspace. new makes a name up without it.'),
    confirm,
  },
  cli: { positionals: ['operation', 'name'], examples: ['tiller workspace open shop', 'tiller workspace list'] },
  policy: {},
  async handle({ operation, name: given }, context) {
    const actor = actorOf(context);
    const { all, caller } = actor;
    const { preferences } = all.services;
    const { names } = all;
    if (operation === 'list') {
      const describe = (name: string) => ({
        name,
        open: all.open.some((other) => other.name === name),
        front: all.open[0]?.name === name,
      });
      return { workspaces: names.map(describe) };
    }
    const spare = [...names, ''].map((_, index) => `workspace-${index + 2}`).find((name) => !names.includes(name));
    const name = given ?? (operation === 'new' ? spare : undefined);
    if (name === undefined) throw missingArgument('name');
    checkWorkspaceName(name);
    if (operation === 'delete') return deleteWorkspace(actor, name).then(() => ({ name }));
    if (operation === 'new' && names.includes(name))
      throw new TillerError('workspace_exists', `The workspace ${name} exists. \`tiller workspace open\` opens it.`);
    const folder = nearestFolder(caller.cwd);
    const { note } = await openWorkspace(actor, name, folder);
    if (!names.includes(name) && !existsSync(preferences.workspaces.file(name).path))
      setPreference(preferences, `workspaces/${name}.json`, 'folder', folder, caller.origin);
    return { name, note: operation === 'open' ? note : undefined };
  },
  present(reply: {
    name?: string;
    note?: string | undefined;
    workspaces?: { name: string; open: boolean; front: boolean }[];
  }) {
    const rows = reply.workspaces?.map(({ name, open, front }) => [name, front ? 'front' : open ? 'open' : '']);
    return { text: presentTable(rows ?? [[reply.name ?? '']]), note: reply.note };
  },
});
