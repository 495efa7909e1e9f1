import { existsSync } from 'node:fs';
import { z } from 'zod';
import { confirm, systemText } from '../../command/fields.ts';
import { presentNothing, presentTable } from '../../command/present.ts';
import type { Presentation } from '../../command/reply.ts';
import { currentEnvironment } from '../../core/caller.ts';
import { missingArgument, TillerError } from '../../core/errors.ts';
import { removeFile } from '../../core/files.ts';
import { resolveTyped } from '../../core/paths.ts';
import { checkFolder } from '../../terminal/shell/locate.ts';
import { describeLosses, lossesOf, riskOf } from '../actions/confirmation.ts';
import { blocksToQuit, openWorkspace, quitOrAsk, workspaceName } from '../actions/window.ts';
import { nearestFolder } from '../model/blocks/block.ts';
import { layoutStore } from '../model/layout-file.ts';
import { MAIN, type Workspaces } from '../model/workspaces.ts';
import { setPreference } from '../settings/set.ts';
import { asTool, type CommandCall, commandsUsing, windowCommandsUsing } from './shared.ts';

const define = commandsUsing();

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
    const own = workspaces.holding(workspaces.findBlock(caller.block));
    const isPersons = caller.origin === 'person';
    const opening = { folder, fallback: nearestFolder(caller.cwd), headless: args.headless === true, isPersons, env };
    const wanted = own?.file ? own.name : undefined;
    const { name, window, activeTab, problems } = await workspaces.show(wanted, opening, deadline);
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
  async handle({ force = false }, context) {
    const { workspaces, caller } = context;
    const confirmed = context.confirmed || (force && caller.origin === 'person');
    // Blocks whose window was lost can be ended too.
    const lost = (confirmed || force) && workspaces.open.length === 0 ? workspaces.loaded[0] : undefined;
    const workspace = lost ?? workspaces.of(caller);
    const { asked } = await quitOrAsk({ ...context, workspace, confirmed });
    const { panel } = workspace;
    if (!asked || panel?.id !== 'confirm') return;
    const message = `${describeLosses(panel.losses)}, so the window is asking. Answer there, or use --force.`;
    throw new TillerError('confirmation_required', message, { kind: riskOf(panel.losses)?.kind, what: 'quit' });
  },
  present: presentNothing,
});

function assertDeletable({ names }: Workspaces, name: string): void {
  if (name === MAIN) throw new TillerError('workspace_in_use', `The workspace ${MAIN} can't be deleted.`);
  if (!names.includes(name))
    throw new TillerError('workspace_not_found', `There is no workspace ${name}. There are: ${names.join(', ')}.`);
}

async function deleteWorkspace(name: string, call: CommandCall<'config' | 'preferences'>) {
  const { workspaces, config, preferences, caller, confirmed } = call;
  assertDeletable(workspaces, name);
  const loaded = workspaces.loaded.find((workspace) => workspace.name === name);
  const losses = await lossesOf(blocksToQuit(loaded ? [loaded] : []), caller.block);
  const risk = { kind: 'destructive', what: `workspace delete ${name}` } as const;
  if (caller.origin === 'agent') {
    const risks = [{ ...risk, cost: `This deletes the workspace ${name}` }, riskOf(losses) ?? []].flat();
    await call.guard.requireApproval({ risks, command: `tiller ${risk.what}` }, call);
  } else if (losses.length > 0 && !confirmed) {
    const message = `In ${name}, ${describeLosses(losses)}. To delete it all the same, repeat this with confirm:true.`;
    throw new TillerError('confirmation_required', message, risk);
  }
  if (loaded) await workspaces.quit(loaded, true);
  layoutStore(config, name).remove();
  removeFile(preferences.workspaces.file(name).path);
}

export const workspace = windowCommandsUsing<'config' | 'preferences'>()({
  name: 'workspace',
  ...asTool('workspace', 'Separate project windows.'),
  summary: 'List, open, make or delete workspaces: project windows with tabs of their own.',
  details: "A new one starts in the caller's folder. open makes one that isn't there.",
  effect: 'destroys',
  input: {
    operation: z.enum(['list', 'open', 'new', 'delete']).describe('What to do.'),
    name: workspaceName.optional().describe('The workspace. new makes a name up without it.'),
    confirm,
  },
  cli: { positionals: ['operation', 'name'], examples: ['tiller workspace open shop', 'tiller workspace list'] },
  policy: { stored: ['name'] },
  async handle({ operation, name: given }, call) {
    const { preferences, caller } = call;
    const { names } = call.workspaces;
    const open = call.workspaces.open.map(({ name }) => name);
    if (operation === 'list')
      return { workspaces: names.map((name) => ({ name, open: open.includes(name), front: open[0] === name })) };
    const spare = [...names, ''].map((_, index) => `workspace-${index + 2}`).find((name) => !names.includes(name));
    const name = given ?? (operation === 'new' ? spare : undefined);
    if (name === undefined) throw missingArgument('name');
    if (operation === 'delete') return deleteWorkspace(name, call).then(() => ({ name, note: undefined }));
    if (operation === 'new' && names.includes(name))
      throw new TillerError('workspace_exists', `The workspace ${name} exists. \`tiller workspace open\` opens it.`);
    const folder = nearestFolder(caller.cwd);
    const { note } = await openWorkspace(call, name, folder);
    if (!names.includes(name) && !existsSync(preferences.workspaces.file(name).path))
      setPreference(preferences, `workspaces/${name}.json`, 'folder', folder, caller.origin);
    return { name, note: operation === 'open' ? note : undefined };
  },
  present(reply): Presentation {
    if (!reply.workspaces) return { text: presentTable([[reply.name]]), note: reply.note };
    const rows = reply.workspaces.map(({ name, open, front }) => [name, front ? 'front' : open ? 'open' : '']);
    return { text: presentTable(rows) };
  },
});
