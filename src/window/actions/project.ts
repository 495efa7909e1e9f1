import { basename } from 'node:path';
import { z } from 'zod';
import { TillerError } from '../../core/errors.ts';
import { projectAt } from '../../core/project-folders.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { suggest } from '../../core/suggest.ts';
import { type Copy, copiesOf, copyAt, makeCopy, repositoryAt, workIn } from '../../project/copies.ts';
import { carryHooks } from '../../project/copy-hooks.ts';
import { Git } from '../../project/git.ts';
import { prepareRepository } from '../../project/github.ts';
import { packProject } from '../../project/pack/pack.ts';
import { copySettings } from '../../project/settings.ts';
import {
  type ActionCall,
  type ActionResult,
  actionsUsing,
  addBlock,
  folderOf,
  newTerminal,
  optionalText,
  takesText,
  unavailable,
} from './action.ts';
import { publishOrAsk } from './confirmation.ts';
import { agentFor, tellAgent } from './send-prompt.ts';

const PUBLISH =
  'Publish this project so that others can use it. Work out how it is built and where it should be hosted, use my own ' +
  'accounts, and ask me before anything that costs money or is hard to undo. Keep keys and .env files out of what is ' +
  'published. When it is up, check that it works and tell me its address.';

const define = actionsUsing<'config' | 'settings' | 'events' | 'snapshots'>();

const nameOf = ({ branch }: Copy) => branch.replace(/^tiller\//, '');

async function enter(call: ActionCall, copy: Copy, setup = ''): Promise<ActionResult> {
  const { workspace, caller, deadline } = call;
  await carryHooks(new Git(copy.path, workspace.env));
  const block = newTerminal(call, copy.path);
  const made = addBlock(call, block, { beside: undefined });
  workspace.emit('copy.open', { ...copy, ...(await workIn(copy, workspace.env)) });
  await workspace.settle(deadline);
  // The line is the person's own setting, whoever asked for the copy.
  const line = `env TILLER_ROOT=${shellQuote(copy.root)} sh -c ${shellQuote(setup)}\r`;
  if (setup) await block.type(line.replaceAll('\t', ' '), { ...call, caller: { ...caller, origin: 'person' } });
  return made;
}

export const projectActions = [
  define({
    name: 'copy.new',
    summary: 'Make a copy of the project, a git worktree on a branch of its own, and open a tab in it.',
    ...takesText('name', optionalText),
    async handle({ name }, call) {
      const copy = await makeCopy(folderOf(call), name || undefined, call.workspace.env);
      return enter(call, copy, call.settings.get(copySettings).setup);
    },
  }),
  define({
    name: 'copy.open',
    summary: 'Open a tab in a copy that was kept.',
    choices: (call) => copiesOf(folderOf(call)).map(nameOf),
    ...takesText('name'),
    handle({ name }, call) {
      const copies = copiesOf(folderOf(call));
      const copy = copies.find((known) => nameOf(known) === name) ?? (name.startsWith('/') ? copyAt(name) : undefined);
      if (copy) return enter(call, copy);
      const hint = suggest(name, copies.map(nameOf));
      throw new TillerError('copy_not_found', `This project has no copy ${name.slice(0, 100)}.${hint}`);
    },
  }),
  define({
    name: 'snapshots.list',
    summary: "List the project's snapshots, to go back to one.",
    policy: {},
    handle(_, call) {
      const offers = call.snapshots
        .list(folderOf(call))
        .map(({ id, at, prompt }) => ({ action: `snapshots.restore:${id}`, title: prompt || id, at }));
      if (offers.length === 0)
        throw unavailable("This project has no snapshot yet. One is taken before each of an agent's turns.");
      call.workspace.show({ id: 'list', title: 'snapshots.list', block: call.block?.id, offers });
    },
  }),
  define({
    name: 'snapshots.take',
    summary: 'Save the project as it is now.',
    ...takesText('label', optionalText),
    async handle({ label }, call) {
      const { id, warning } = await call.snapshots.take(folderOf(call), call.workspace.env, label || undefined);
      return { note: `Saved as snapshot ${id}. ${warning ?? ''}`.trim() };
    },
  }),
  define({
    name: 'snapshots.restore',
    summary: "Put the project's files back as a snapshot has them. The present is saved first.",
    unlisted: true,
    input: { id: z.string() },
    policy: { stored: ['id'], changes: ({ id }, call) => call.snapshots.changesOf({ folder: folderOf(call), id }) },
    async handle({ id }, call) {
      const { snapshots, workspace, caller } = call;
      const { note } = await snapshots.restore({ folder: folderOf(call), id }, workspace.env, caller.origin);
      return { note };
    },
  }),
  define({
    name: 'project.pack',
    summary: 'Pack the project into a zip file beside it.',
    policy: {},
    async handle(_, call) {
      const { config, events, workspace, deadline } = call;
      const { path } = await packProject(
        projectAt(folderOf(call), {}),
        { config, events, env: workspace.env },
        deadline,
      );
      return { note: path };
    },
  }),
  define({
    name: 'project.github',
    summary: 'Make a private GitHub repository with gh, and push the project to it. It asks first.',
    policy: {},
    async handle(_, call) {
      const git = repositoryAt(copyAt(folderOf(call))?.root ?? folderOf(call), call.workspace.env);
      const { name, create } = await prepareRepository(git);
      return publishOrAsk(call, 'project.github', name, async () => {
        const url = await create();
        call.workspace.emit('project.github', { folder: git.folder, path: url, url });
        return { note: url };
      });
    },
  }),
  define({
    name: 'project.publish',
    summary: 'Hand the publishing of the project to its agent. It asks first.',
    policy: {},
    async handle(_, call) {
      const agent = await agentFor(call, call.block);
      const folder = projectAt(agent.folder, {});
      return publishOrAsk(call, 'project.publish', basename(folder), async (answerer) => {
        await tellAgent(answerer, agent, PUBLISH);
        call.workspace.emit('project.publish', { folder, path: folder, block: agent.id });
        return {};
      });
    },
  }),
];
