// The hooks' part in approvals. A client's own tools have the rights of an autonomous goal.
import { resolve } from 'node:path';
import { isPersonsPrompt } from '../agents/hooks/goal-work.ts';
import type { HookPayload } from '../agents/hooks/payload.ts';
import { asksInAGoal, costOf, type PlacedQuestion } from '../command/consent.ts';
import { currentEnvironment, currentFolder, ORIGIN_VARIABLE } from '../core/caller.ts';
import { ChatNote } from '../core/chat-note.ts';
import { hasCode, messageOf } from '../core/errors.ts';
import { listFolder, quietly, readText } from '../core/files.ts';
import { isRecord, type JsonObject, parseJson } from '../core/json.ts';
import { projectAt } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import type { CliContext } from './context.ts';

/** A client gives a hook 10 s, and then runs the tool. */
const ANSWER_BY_MS = 7500;
const LEAST_WAIT_MS = 500;

/** The limit covers the start of a runtime too, which a request's signal doesn't. */
function call(context: CliContext, command: string, args: JsonObject): Promise<JsonObject> {
  const signal = AbortSignal.timeout(Math.max(LEAST_WAIT_MS, Math.round(ANSWER_BY_MS - performance.now())));
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(new Error("It didn't answer in time.")));
    context.call(command, args, { signal }).then(resolve, reject);
  });
}

/** A look at the runtime's file, which saves most calls from starting a runtime or waiting for one. */
function storedAnswers({ config }: CliContext): JsonObject[] {
  const stored = parseJson(quietly(() => readText(config.approvals)) ?? '');
  const approvals: unknown[] = isRecord(stored) && Array.isArray(stored.approvals) ? stored.approvals : [];
  return approvals.map((each) => isRecord(each) && each.answer).filter(isRecord);
}

/** What the client was told to ask about this call. Gemini CLI gives a call no id, and runs one command at a time. */
function askedNote({ config }: CliContext, payload: HookPayload): ChatNote | undefined {
  const chat = payload.text('session_id');
  return chat ? new ChatNote(config, chat, `asked-${payload.text('tool_use_id') ?? ''}`) : undefined;
}

/** Never rejects. What needs approval runs only on an earlier yes, or on one that the client gets now. */
export async function decide(context: CliContext, payload: HookPayload, question: PlacedQuestion) {
  const note = askedNote(context, payload);
  note?.remove();
  const grave = question.risks.filter(asksInAGoal);
  const answers = storedAnswers(context);
  if (grave.length === 0 && !answers.some(({ approved }) => !approved)) return {};

  const risks = await Promise.all(
    question.risks.map(async ({ kind, what, cost, paths, isUnsaved }) => {
      const words = typeof cost === 'function' ? await cost().catch(() => undefined) : cost;
      return { kind, what, cost: words, paths, isUnsaved };
    }),
  );
  const cost = await costOf(grave.length > 0 ? risks.filter(asksInAGoal) : risks);
  const request = { ...question, risks, conversation: payload.text('session_id'), tool: payload.text('tool_name') };
  const canAsk = payload.dialect.canAsk((path) => payload.text(path));
  try {
    const mayBeSettled = answers.length > 0 || listFolder(context.config.activeGoals).length > 0;
    if (mayBeSettled || !canAsk) {
      const reply = await call(context, 'approval.request', { ...request, client: canAsk ? 'asks' : undefined });
      if (!reply.is_open) return {};
    }
  } catch (error) {
    if (hasCode(error, 'approval_refused')) return { refusal: `${error.message} (approval_refused)` };
    if (hasCode(error, 'approval_pending', 'confirmation_required'))
      return { refusal: waitsFor(String(error.details.approval_id), cost, context.program) };
    if (grave.length === 0) return {};
    if (!canAsk) return { refusal: cannotAsk(cost, error) };
  }
  const input = maskKeys(payload.json('tool_input.command'));
  note?.write(JSON.stringify({ input, request: { ...request, command: maskKeys(request.command) } }));
  return { ask: `Tiller: ${cost}.` };
}

const waitsFor = (id: string, cost: string, program: string) =>
  `Tiller's guard stopped this, and nothing ran: ${cost}. Only the person can allow it, on its card in Tiller's window ` +
  `or with \`${program} approve ${id}\` in a terminal of their own. Tell them so, and don't try another way. Once they ` +
  'have approved, run exactly the same command again. (approval_pending)';

const cannotAsk = (cost: string, error: unknown) =>
  `Tiller's guard stopped this, and nothing ran: ${cost}. It needs the person's approval, and Tiller's runtime didn't ` +
  `take the request: ${messageOf(error)} Try again, or ask the person to run the command. (runtime_unreachable)`;

/** A tool that has run after the client asked was approved by the person. */
export async function noteToolRan(context: CliContext, payload: HookPayload): Promise<void> {
  const note = askedNote(context, payload);
  const asked = parseJson(note?.read() ?? '');
  if (!isRecord(asked) || !isRecord(asked.request)) return;
  if (asked.request.tool !== payload.text('tool_name')) return;
  if (asked.input !== maskKeys(payload.json('tool_input.command'))) return;
  note?.remove();
  await call(context, 'approval.request', { ...asked.request, client: 'approved' }).catch(() => {});
}

/** With a new prompt the person may have changed their mind, so what they refused may be put to them again. */
export async function reopenRefusals(context: CliContext, payload: HookPayload): Promise<void> {
  const isRefused = storedAnswers(context).some(({ approved, mayAskAgain }) => !approved && !mayAskAgain);
  // In an agent's session the prompt is another agent's, or that of `goal run`.
  if (!isRefused || process.env[ORIGIN_VARIABLE] === 'agent' || !isPersonsPrompt(payload.text('prompt') ?? '')) return;
  const project = projectAt(resolve(currentFolder(), payload.text('cwd') ?? '.'), currentEnvironment());
  await call(context, 'approval.prompted', { project }).catch(() => {});
}
