import { basename } from 'node:path';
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
import { type ActionCall, type ActionResult, actionsUsing, addBlock, newTerminal, showList } from './action.ts';
import { agentFor } from './agents.ts';
import { publishOrAsk } from './confirmation.ts';
import { tellAgent } from './message-typer.ts';

const PUBLISH =
  'Publish this project so that others can use it. Work out how it is built and where it should be hosted, use my own ' +
  'accounts, and ask me before anything that costs money or is hard to undo. Keep keys and .env files out of what is ' +
  'published. When it is up, check that it works and tell me its address.';

const { action, unlisted } = actionsUsing<'config' | 'settings' | 'events' | 'snapshots'>();

const nameOf = ({ branch }: Copy) => branch.replace(/^tiller\//, '');

async function enter(call: ActionCall, copy: Copy, setup = ''): Promise<ActionResult> {
  const { workspace, env, caller, deadline } = call;
  await carryHooks(new Git(copy.path, env));
  const block = newTerminal(call, copy.path);
  const made = addBlock(call, block, { beside: undefined });
  workspace.emit('copy.open', { ...copy, ...(await workIn(copy, env)) });
  await workspace.settle(deadline);
  // The line is the person's own setting, whoever asked for the copy.
  const line = `env TILLER_ROOT=${shellQuote(copy.root)} sh -c ${shellQuote(setup)}\r`;
  if (setup) await block.type(line.replaceAll('\t', ' '), { ...call, caller: { ...caller, origin: 'person' } });
  return made;
}

export const projectActions = [
  action(
    'copy.new[:name]',
    'Make a copy of the project, a git worktree on a branch of its own, and open a tab in it.',
    {
      async run(call, name) {
        const copy = await makeCopy(call.folder, name || undefined, call.env);
        return enter(call, copy, call.settings.get(copySettings).setup);
      },
    },
  ),
  action('copy.open:name', 'Open a tab in a copy that was kept.', {
    choices: ({ folder }) => copiesOf(folder).map(nameOf),
    run(call, name) {
      const copies = copiesOf(call.folder);
      const copy = copies.find((known) => nameOf(known) === name) ?? (name.startsWith('/') ? copyAt(name) : undefined);
      if (copy) return enter(call, copy);
      const hint = suggest(name, copies.map(nameOf));
      throw new TillerError('copy_not_found', `This project has no copy ${name.slice(0, 100)}.${hint}`);
    },
  }),
  action('snapshots.list', "List the project's snapshots, to go back to one.", (call) => {
    const all = call.snapshots.list(call.folder);
    const offers = all.map(({ id, at, prompt }) => ({ action: `snapshots.restore:${id}`, title: prompt || id, at }));
    const whenEmpty = "This project has no snapshot yet. One is taken before each of an agent's turns.";
    showList(call, 'snapshots.list', offers, whenEmpty);
  }),
  action('snapshots.take[:label]', 'Save the project as it is now.', async ({ snapshots, folder, env }, label) => {
    const { id, warning } = await snapshots.take(folder, env, label || undefined);
    return { note: `Saved as snapshot ${id}. ${warning ?? ''}`.trim() };
  }),
  unlisted('snapshots.restore:id', "Put the project's files back as a snapshot has them. The present is saved first.", {
    changes: ({ snapshots, folder }, id) => snapshots.changesOf({ folder, id }),
    async run({ snapshots, folder, env, caller }, id) {
      const { note } = await snapshots.restore({ folder, id }, env, caller.origin);
      return { note };
    },
  }),
  action('project.pack', 'Pack the project into a zip file beside it.', async (call) => {
    const { path } = await packProject(projectAt(call.folder, {}), call, call.deadline);
    return { note: path };
  }),
  action('project.github', 'Make a private GitHub repository with gh, and push the project to it. It asks first.', {
    async run(call) {
      const git = repositoryAt(copyAt(call.folder)?.root ?? call.folder, call.env);
      const { name, create } = await prepareRepository(git);
      const cost = `This makes the private GitHub repository ${name}, and pushes the project to it`;
      const risk = { kind: 'publish', what: `project.github of ${git.folder}`, cost } as const;
      return publishOrAsk(call, { action: 'project.github', name, risk }, async () => {
        const url = await create();
        call.workspace.emit('project.github', { folder: git.folder, path: url, url });
        return { note: url };
      });
    },
  }),
  action('project.publish', 'Hand the publishing of the project to its agent. It asks first.', async (call) => {
    const agent = await agentFor(call, call.block);
    const folder = projectAt(agent.folder, {});
    const cost = `This tells the agent in block ${agent.id} to publish the project`;
    const risk = { kind: 'irreversible', what: `project.publish of ${folder}`, cost } as const;
    return publishOrAsk(call, { action: 'project.publish', name: basename(folder), risk }, async (answerer) => {
      await tellAgent(answerer, agent, PUBLISH);
      call.workspace.emit('project.publish', { folder, path: folder, block: agent.id });
      return {};
    });
  }),
];
