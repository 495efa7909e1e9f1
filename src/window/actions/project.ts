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
import { listSnapshots, restoreProject, saveProject } from '../model/snapshots.ts';
import { type Act, type Action, type ActionResult, folderOf, place, unavailable } from './action.ts';
import { askFirst } from './asking.ts';
import { agentFor, tellAgent } from './send-prompt.ts';
import { newTerminal } from './tabs.ts';

const PUBLISH =
  'Publish this project so that others can use it. Work out how it is built and where it should be hosted, use my own ' +
  'accounts, and ask me before anything that costs money or is hard to undo. Keep keys and .env files out of what is ' +
  'published. When it is up, check that it works and tell me its address.';

const nameOf = ({ branch }: Copy) => branch.replace(/^tiller\//, '');

async function enter(act: Act, copy: Copy, setup = ''): Promise<ActionResult> {
  await carryHooks(new Git(copy.path, act.workspace.env));
  const block = newTerminal(act, copy.path);
  const made = place(act, block, { beside: undefined });
  act.workspace.emit('copy.open', { ...copy, ...(await workIn(copy, act.workspace.env)) });
  await act.workspace.settle(act.deadline);
  // The line is the person's own setting, whoever asked for the copy.
  const line = `env TILLER_ROOT=${shellQuote(copy.root)} sh -c ${shellQuote(setup)}\r`;
  if (setup)
    await block.type(line.replaceAll('\t', ' '), { ...act, caller: { ...act.caller, origin: 'person' } }, act.deadline);
  return made;
}

export const projectActions: Action[] = [
  {
    name: 'copy.new',
    summary: 'Make a copy of the project, a git worktree on a branch of its own, and open a tab in it.',
    argument: '[name]',
    async run(act, name) {
      const { env, services } = act.workspace;
      return enter(
        act,
        await makeCopy(folderOf(act), name || undefined, env),
        services.settings.get(copySettings).setup,
      );
    },
  },
  {
    name: 'copy.open',
    summary: 'Open a tab in a copy that was kept.',
    argument: 'name',
    choices: (workspace) => copiesOf(folderOf({ workspace, block: workspace.activeTab?.active })).map(nameOf),
    run(act, name) {
      const copies = copiesOf(folderOf(act));
      const copy = copies.find((known) => nameOf(known) === name) ?? (name.startsWith('/') ? copyAt(name) : undefined);
      if (!copy)
        throw new TillerError(
          'copy_not_found',
          `This project has no copy ${name.slice(0, 100)}.${suggest(name, copies.map(nameOf))}`,
        );
      return enter(act, copy);
    },
  },
  {
    name: 'snapshots.list',
    summary: "List the project's snapshots, to go back to one.",
    run(act) {
      const offers = listSnapshots(act.workspace.services, folderOf(act)).map(({ id, at, prompt }) => ({
        action: `snapshots.restore:${id}`,
        title: prompt || id,
        at,
      }));
      if (offers.length === 0)
        throw unavailable("This project has no snapshot yet. One is taken before each of an agent's turns.");
      act.workspace.show({ id: 'list', title: 'snapshots.list', block: act.block?.id, offers });
    },
  },
  {
    name: 'snapshots.take',
    summary: 'Save the project as it is now.',
    argument: '[label]',
    async run({ workspace, block }, label) {
      const { id, warning } = await saveProject(
        workspace.services,
        folderOf({ workspace, block }),
        workspace.env,
        label || 'Saved by hand',
      );
      return { note: `Saved as snapshot ${id}. ${warning ?? ''}`.trim() };
    },
  },
  {
    name: 'snapshots.restore',
    summary: "Put the project's files back as a snapshot has them. The present is saved first.",
    argument: 'id',
    unlisted: true,
    run: async (act, id) => ({
      note: (await restoreProject(act.workspace.services, folderOf(act), act.workspace.env, id, act)).note,
    }),
  },
  {
    name: 'project.pack',
    summary: 'Pack the project into a zip file beside it.',
    async run(act) {
      const { env, services } = act.workspace;
      const { path } = await packProject(projectAt(folderOf(act), {}), { ...services, env }, act.deadline);
      return { note: path };
    },
  },
  {
    name: 'project.github',
    summary: 'Make a private GitHub repository with gh, and push the project to it. It asks first.',
    async run(act) {
      const git = repositoryAt(copyAt(folderOf(act))?.root ?? folderOf(act), act.workspace.env);
      const { name, create } = await prepareRepository(git);
      return askFirst(act, 'project.github', name, async () => {
        const url = await create();
        act.workspace.emit('project.github', { folder: git.folder, path: url, url });
        return { note: url };
      });
    },
  },
  {
    name: 'project.publish',
    summary: 'Hand the publishing of the project to its agent. It asks first.',
    async run(act) {
      const agent = await agentFor(act, act.block);
      const folder = projectAt(agent.folder, {});
      return askFirst(act, 'project.publish', basename(folder), async (answerer) => {
        await tellAgent(answerer, agent, PUBLISH);
        act.workspace.emit('project.publish', { folder, path: folder, block: agent.id });
        return {};
      });
    },
  },
];
