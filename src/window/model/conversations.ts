import { basename } from 'node:path';
import type { Deadline } from '../../core/deadline.ts';
import { realPath } from '../../core/paths.ts';
import { showsWork } from './agent-screen.ts';
import type { Block } from './blocks/block.ts';
import { ShellWatch } from './blocks/shell-watch.ts';

/*
 * Codex's windows share a daemon, which runs all their hooks and MCP servers, and doesn't say which terminal a
 * conversation is in. So a new conversation's block is the one that is seen to begin a turn when it does.
 */

/** How long a window has to draw what the daemon has already told a hook. */
const DRAWN_MS = 1200;
const POLL_MS = 50;

/** Codex may start its MCP servers between an Enter and the turn. */
const ENTERED_MS = 30_000;

/** A long prompt has scrolled, so only its end is looked for. */
const COMPARED_LENGTH = 60;

/** Each sign outweighs all that follow it. */
const WEIGHTS = { prompt: 8, work: 4, folder: 2, folderName: 1 };

/** What is known of a turn that begins. */
interface Turn {
  cwd: string;
  prompt?: string | undefined;
}

const squeezed = (text: string) => text.replace(/\s+/g, '');

export function blockHolding(conversation: string, blocks: readonly Block[]): Block | undefined {
  return blocks.find(({ watch }) => watch?.agent.session === conversation);
}

/** Runs Codex, and no hook has said that it is in a turn. */
const isFree = ({ watch }: Block) => watch?.jobs.agent?.id === 'codex' && !(watch.agent.hasHooks && watch.agent.busy);

/** Zero for a block that can't be the turn's. */
async function likelihood({ watch, folder }: Block, { cwd, prompt }: Turn): Promise<number> {
  if (!watch) return 0;
  const screen = await watch.shell.screen.read();
  const signs = {
    prompt: Boolean(prompt) && squeezed(screen.text).includes(squeezed(prompt ?? '').slice(-COMPARED_LENGTH)),
    work: showsWork(screen),
    folder: realPath(folder) === realPath(cwd),
    folderName: screen.text.includes(`/${basename(cwd)}`),
  };
  const hasBegun = signs.work || watch.agent.msSinceEnter < ENTERED_MS;
  if (!hasBegun || !(signs.prompt || signs.folder || signs.folderName)) return 0;
  return Object.entries(WEIGHTS).reduce(
    (sum, [sign, weight]) => sum + (signs[sign as keyof typeof signs] ? weight : 0),
    0,
  );
}

/** The blocks that are the most likely to have begun this turn. There are several when nothing tells them apart. */
async function blocksBeginning(turn: Turn, blocks: readonly Block[], deadline?: Deadline): Promise<Block[]> {
  const certain = WEIGHTS.work + WEIGHTS.folder + (turn.prompt ? WEIGHTS.prompt : 0);
  const mayBeDrawing = ({ watch }: Block) => (watch?.shell.silentMs ?? DRAWN_MS) < DRAWN_MS;
  const wasJustEntered = ({ watch }: Block) => (watch?.agent.msSinceEnter ?? DRAWN_MS) < DRAWN_MS;
  await ShellWatch.observe(blocks);
  for (const limit = deadline?.within(DRAWN_MS); ; await limit.sleep(POLL_MS)) {
    const rated = await Promise.all(
      blocks.filter(isFree).map(async (block) => ({ block, score: await likelihood(block, turn) })),
    );
    const best = Math.max(1, ...rated.map(({ score }) => score));
    const isOpen = rated.some(({ block, score }) =>
      best < certain ? score > 0 || mayBeDrawing(block) : !turn.prompt && score < best && wasJustEntered(block),
    );
    if (!limit || limit.expired || !isOpen) return rated.flatMap(({ block, score }) => (score === best ? block : []));
  }
}

/** The block of a call. Where Codex runs no hooks, the conversation's first call has to find it. */
export async function blockOfCall(conversation: string, cwd: string, blocks: readonly Block[]) {
  const known = blockHolding(conversation, blocks);
  if (known) return known;
  const withoutHooks = blocks.filter(({ watch }) => watch && !watch.agent.hasHooks && watch.agent.busy);
  const likely = await blocksBeginning({ cwd }, withoutHooks);
  // One that has no conversation yet goes before one that may have begun another.
  const unclaimed = likely.filter(({ watch }) => watch?.agent.session === undefined);
  const [block, rival] = unclaimed.length > 0 ? unclaimed : likely;
  if (!block?.watch || rival) return undefined;
  block.watch.agent.session = conversation;
  return block;
}

/** The block of a hook that comes as a turn begins. One that has a prompt settles the matter. */
export async function blockOfTurn(conversation: string, turn: Turn, blocks: readonly Block[], deadline: Deadline) {
  const known = blockHolding(conversation, blocks);
  if (known) return known;
  const likely = (await blocksBeginning(turn, blocks, deadline)).filter(isFree);
  if (turn.prompt === undefined) return likely.length === 1 ? likely[0] : undefined;
  const [earliest] = likely.sort((a, b) => (b.watch?.agent.msSinceEnter ?? 0) - (a.watch?.agent.msSinceEnter ?? 0));
  // The turn is taken now, so that a conversation that begins at the same moment can't claim this block too.
  earliest?.watch?.agent.take({ kind: 'prompt', session: conversation });
  return earliest;
}
