import { z } from 'zod';
import { parseArguments } from '../../command/arguments.ts';
import { declare } from '../../command/command.ts';
import { type Failure, TillerError, toFailure } from '../../core/errors.ts';
import { CLIENTS, NAMES, notesAfterAdding } from './clients.ts';
import { changesAnything, type Outcome, planForAll, setUpEach } from './every-client.ts';
import { type SetupOptions, setUp } from './index.ts';
import { DRY_RUN, paragraph, presentOutcomes, presentSetup } from './present.ts';

export { examineClients } from '../doctor/index.ts';

const setupInput = z.strictObject({
  client: z.enum(CLIENTS).optional().describe('The client whose files are changed. Without it, every installed one.'),
  dry_run: z.boolean().optional().describe('Show what would change, and write nothing.'),
  remove: z.boolean().optional().describe('Take out what setup added.'),
  yes: z.boolean().optional().describe('With no client named, make the changes without asking.'),
});

const setup = declare({
  name: 'setup',
  summary: "Register Tiller in your agent clients' own settings.",
  details:
    'It adds the MCP server and the skills, and the hooks and status line where the client has them. It keeps what you had, and approves no tool. With no client named, it shows what it would change in each installed one, and asks.',
  input: setupInput.shape,
  cli: {
    positionals: ['client'],
    examples: ['tiller setup', 'tiller setup claude', 'tiller setup codex --dry-run', 'tiller setup cursor --remove'],
  },
});

export const setupCommands = [setup];

interface Surroundings extends Pick<SetupOptions, 'config' | 'dist' | 'env'> {
  /** Shows the plan and asks, if there is a person to ask. */
  agrees: ((plan: string) => Promise<boolean>) | undefined;
}

interface Result {
  reply: { ok: true } | Failure;
  text: string;
}

/** The entry of `setup.cjs`. A failure leaves as data, since each bundle has a `TillerError` class of its own. */
export async function runSetup(args: unknown, { agrees, ...where }: Surroundings): Promise<Result> {
  try {
    const { client, dry_run: dryRun = false, remove = false, yes } = parseArguments(setupInput, args);
    if (!client) return await runForAll({ ...where, dryRun, remove }, yes ? async () => true : agrees);
    const report = setUp({ ...where, client, dryRun, remove });
    return { reply: { ok: true, ...report }, text: presentSetup(report) };
  } catch (error) {
    return { reply: toFailure(error), text: '' };
  }
}

async function runForAll(
  options: Omit<Required<SetupOptions>, 'client'>,
  agrees: Surroundings['agrees'],
): Promise<Result> {
  const plan = planForAll(options);
  if (options.dryRun) return resultOf(plan, options);
  if (plan.some(changesAnything)) {
    if (!agrees) {
      const message =
        'Nothing was changed, as nobody could be asked. Add --yes to make these changes, or name a client.';
      return {
        reply: { ok: false, error: 'confirmation_required', message, clients: plan },
        text: presentOutcomes(plan),
      };
    }
    if (!(await agrees(presentOutcomes(plan)))) throw new TillerError('cancelled', 'Nothing was changed.');
  }
  // The files are read afresh, since a running client may have written to them while the person thought.
  const clients = plan.map(({ client }) => client);
  return resultOf(setUpEach(clients, options), options);
}

function resultOf(clients: Outcome[], { dryRun, remove }: { dryRun: boolean; remove: boolean }): Result {
  const fields = { dry_run: dryRun, remove, clients };
  const text =
    clients.length > 0
      ? presentOutcomes(clients) + paragraph(dryRun ? [DRY_RUN] : closingNotes(clients, remove))
      : 'No client has anything that setup added.\n';
  const failures = clients.filter((outcome) => !outcome.ok);
  const [first] = failures;
  if (!first) return { reply: { ok: true, ...fields }, text };
  const message = `Setup failed for ${failures.map(({ client }) => NAMES[client]).join(', ')}. ${first.message}`;
  return { reply: { ok: false, error: first.error, message, ...fields }, text };
}

/** What holds for every client is said once. */
function closingNotes(outcomes: readonly Outcome[], remove: boolean): string[] {
  const own = outcomes.flatMap((outcome) =>
    outcome.ok ? outcome.notes.filter((note) => !notesAfterAdding(outcome.client).includes(note)) : [],
  );
  return remove || !outcomes.some(changesAnything) ? own : [...own, ...notesAfterAdding()];
}
