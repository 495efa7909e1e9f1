import { createHash } from 'node:crypto';
import type { z } from 'zod';
import { invalidArgument, TillerError } from '../core/errors.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import type { CommandRecord } from '../terminal/history.ts';
import { Reader } from '../terminal/reader.ts';
import type { Session } from '../terminal/session.ts';
import type { Sessions } from '../terminal/sessions.ts';
import type { AppWork } from './app-work.ts';
import type { evidenceInput } from './criteria.ts';
import type { Evidence } from './entries.ts';
import type { Goal } from './goal.ts';
import { MASKED_BYTES, secretsOf, shownOutput } from './secrets.ts';

/** Times, process ids and addresses differ between two runs that failed alike. A count of failures is progress. */
const INCIDENTAL = /\d+(\.\d+)? ?(ms|s|sec|seconds)\b|\d+([.:_-]\d+)+|0x[0-9a-f]+|\d{4,}/gi;

function endOfOutput(session: Session, command: CommandRecord): string {
  const tail = new Reader(session, 'text', command).tail(MASKED_BYTES);
  return shownOutput(tail, secretsOf(session));
}

/** Records how the commands of a goal's steps have ended, for those that have. */
export function settleSteps(goal: Goal, sessions: Sessions): void {
  const claimed = new Set<string>();
  const settled = new Set<string>();
  for (const [index, { result, sessionId, commandNumber }] of [...goal.steps.entries()].reverse()) {
    // A session ends its commands in order, so nothing before a settled step of its own is still open.
    if (result) settled.add(sessionId);
    if (settled.size === goal.sessions.size) return;
    if (settled.has(sessionId)) continue;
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
    const commandId = session.commandId(command);
    goal.record({ type: 'result', step: index + 1, commandId, exitCode: command.exitCode, fingerprint });
  }
}

/** Sends Ctrl+C to whatever runs in the goal's session, and to its steps that still run in others. */
export function interruptWork(goal: Goal, sessions: Sessions): void {
  for (const id of goal.sessions.keys()) {
    const { shell, transcript } = sessions.find(id) ?? {};
    const running = transcript?.history.latest?.number;
    const isStep = goal.steps.some(({ sessionId, commandNumber }) => sessionId === id && commandNumber === running);
    // At an idle prompt there is nothing to interrupt but a line that the person may be typing.
    if (shell && shell.state !== 'idle' && (isStep || id === goal.sessionId)) shell.type('\x03', 'agent');
  }
}

/** Evidence as the goal keeps it, with the real result of the work that it points to. `field` names it, and `count` is the number of criteria. */
export function observeEvidence(
  goal: Goal,
  { criterion, note, command_id, exit_code = 0, operation_id }: z.output<typeof evidenceInput>,
  field: string,
  { sessions, apps, count }: { sessions: Sessions; apps: AppWork; count: number },
): Evidence {
  const last = count - 1;
  if (criterion > last) throw invalidArgument(`${field}.criterion`, `this goal's criteria count from 0 to ${last}.`);
  const found: Evidence = { criterion, note };
  if (operation_id !== undefined) found.operation = observeOperation(goal, operation_id, apps, `${field}.operation_id`);
  if (command_id !== undefined) found.command = observeCommand(goal, command_id, sessions, `${field}.command_id`);
  const hasSucceeded = operation_id === undefined || apps.describe(operation_id)?.hasSucceeded;
  const ofOperation = hasSucceeded ? undefined : 'Only work that completed, with no failed assertion, supports a note.';
  return { ...found, problem: problemWith(found.command, exit_code) ?? ofOperation };
}

/** Why a command can't support the evidence that cites it. */
function problemWith(command: Evidence['command'], expectedCode: number): string | undefined {
  if (command?.host) return `It ran on ${command.host}, so it shows nothing about the files of this project.`;
  if (!command || command.exitCode === expectedCode) return undefined;
  if (command.exitCode === null) return 'Only a command that has ended supports a note.';
  const expected = expectedCode === 0 ? 'does not give that as its exit_code' : `expected ${expectedCode}`;
  return `The evidence ${expected}, so the command does not support it.`;
}

/** The real exit code and output of a command that was run during the goal, in one of its sessions. */
function observeCommand(goal: Goal, id: string, sessions: Sessions, field: string): Evidence['command'] {
  const [, sessionId = '', number] = /^(s\d+)\.c(\d+)$/.exec(id) ?? [];
  const session = sessions.find(sessionId);
  const isEarlier = Number(number) <= (goal.sessions.get(sessionId) ?? Infinity);
  const command = isEarlier ? undefined : session?.transcript.history.find(Number(number));
  if (session && command) {
    const text = maskSecrets(command.text, { known: secretsOf(session) });
    return { id, text, exitCode: command.exitCode, output: endOfOutput(session, command), host: command.host };
  }
  const message = `${field}: ${id} is not work that was done during this goal, in one of its sessions. Nothing was recorded. Pass the command_id of an os_run that had this goal_id.`;
  throw new TillerError('evidence_not_found', message, { field });
}

/** The real status of an Intent or a Script that began during the goal. */
function observeOperation(goal: Goal, id: string, apps: AppWork, field: string): Evidence['operation'] {
  const found = apps.describe(id);
  if (found && found.startedAtMs >= goal.start.at)
    return { id, text: maskSecrets(found.text), status: found.status, output: maskSecrets(found.output) };
  const message = `${field}: ${id} is no Intent or Script that began during this goal. Nothing was recorded.`;
  throw new TillerError('evidence_not_found', message, { field });
}
