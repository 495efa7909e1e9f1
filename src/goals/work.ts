import { createHash } from 'node:crypto';
import { TillerError } from '../core/errors.ts';
import { asksForSecret, MASK, maskSecrets, secretValuesOf } from '../core/redaction/index.ts';
import type { CommandRecord } from '../terminal/history.ts';
import { lastBytes } from '../terminal/output/bytes.ts';
import { Reader } from '../terminal/reader.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { AppWork } from './app-work.ts';
import { SHOWN_BYTES } from './check.ts';
import type { Evidence, Goal } from './goal.ts';
import { maskOutput } from './secrets.ts';

/** Times, process ids and addresses differ between two runs that failed alike. A count of failures is progress. */
const INCIDENTAL = /\d+(\.\d+)? ?(ms|s|sec|seconds)\b|\d+([.:_-]\d+)+|0x[0-9a-f]+|\d{4,}/gi;

/** More than is shown is read and masked first, so that the cut can't leave half a key. */
function endOfOutput(session: Session, command: CommandRecord): string {
  const tail = new Reader(session, 'text', command).tail(SHOWN_BYTES * 4);
  return lastBytes(maskOutput(tail, secretValuesOf(session.shellContext.env)), SHOWN_BYTES);
}

const MAX_STEP_INPUT_LENGTH = 500;

const PROMPT_BYTES = 512;

/** An input as its step records it. */
export function stepInput(session: Session, input: string, startsCommand: boolean): string {
  const { transcript } = session;
  if (!startsCommand && asksForSecret(transcript.textSince(transcript.position - PROMPT_BYTES))) return MASK;
  const masked = maskSecrets(input, { known: secretValuesOf(session.shellContext.env) });
  return masked.length > MAX_STEP_INPUT_LENGTH ? `${masked.slice(0, MAX_STEP_INPUT_LENGTH)}…` : masked;
}

/** Records how the commands of a goal's steps have ended, for those that have. */
export function settleSteps(goal: Goal, sessions: Sessions): void {
  const claimed = new Set<string>();
  for (const [index, { result, sessionId, commandNumber }] of [...goal.steps.entries()].reverse()) {
    if (result) return;
    // An input that became no command leaves its number to the next one.
    if (commandNumber === null || claimed.has(`${sessionId} ${commandNumber}`)) continue;
    claimed.add(`${sessionId} ${commandNumber}`);
    const session = sessions.find(sessionId);
    const command = session?.transcript.history.find(commandNumber);
    if (!session || !command || command.end === null) continue;
    if (goal.end && command.startedAt > goal.end.at) continue;
    const failure = command.exitCode ? endOfOutput(session, command).replace(INCIDENTAL, '#') : '';
    const fingerprint = createHash('sha256')
      .update(`${maskSecrets(command.text)}\0${command.exitCode}\0${failure}`)
      .digest('hex')
      .slice(0, 16);
    goal.record({
      type: 'result',
      step: index + 1,
      commandId: session.commandId(command),
      exitCode: command.exitCode,
      fingerprint,
    });
  }
}

/** The real exit code and output of a command that was run during the goal, in its session. */
export function observeCommand(goal: Goal, commandId: string, sessions: Sessions, field: string): Evidence['command'] {
  const [, sessionId = '', number] = /^(s\d+)\.c(\d+)$/.exec(commandId) ?? [];
  const session = goal.sessionIds.includes(sessionId) ? sessions.find(sessionId) : undefined;
  const isEarlier = sessionId === goal.start.sessionId && Number(number) <= goal.start.lastEarlierCommand;
  const command = isEarlier ? undefined : session?.transcript.history.find(Number(number));
  if (!session || !command) throw evidenceNotFound(field, commandId);
  return {
    id: commandId,
    text: maskSecrets(command.text),
    exitCode: command.exitCode,
    output: endOfOutput(session, command),
  };
}

/** The real status of an Intent or a Script that began during the goal. */
export function observeOperation(goal: Goal, id: string, apps: AppWork, field: string): Evidence['operation'] {
  const found = apps.describe(id);
  if (found && found.startedAtMs >= goal.start.at)
    return { id, text: maskSecrets(found.text), status: found.status, output: maskSecrets(found.output) };
  const message = `${field}: ${id} is no Intent or Script that began during this goal. Nothing was recorded.`;
  throw new TillerError('evidence_not_found', message, { field });
}

function evidenceNotFound(field: string, id: string): TillerError {
  const message = `${field}: ${id} is not work that was done during this goal, in its session. Nothing was recorded. Pass the command_id of an os_run that had this goal_id.`;
  return new TillerError('evidence_not_found', message, { field });
}
