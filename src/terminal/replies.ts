import type { CommandRecord } from './history.ts';
import type { Cursor } from './output/page.ts';
import type { ReadPage } from './reader.ts';
import type { Session } from './session.ts';
import { storageFailure } from './wait.ts';

/** The reply fields that several commands share. Their names are public interface. */

export function cursorFields(seq: number, offset = 0) {
  return { next_seq: seq, next_offset: offset };
}

/** A place in the output, named as os_read_output takes it. */
export function placeFields({ seq, offset }: Cursor) {
  return { since_seq: seq, since_offset: offset };
}

export function pageFields({ output, partial, next, hasMore, truncated, dropped }: ReadPage) {
  return {
    output,
    partial,
    ...cursorFields(next.seq, next.offset),
    has_more: hasMore,
    truncated,
    dropped_bytes: dropped || undefined,
  };
}

export function summaryFields(session: Session) {
  const { id, name, shell, clientId, exit } = session.record;
  const inner = session.shell?.inner.top;
  return {
    session_id: id,
    name,
    shell,
    where: inner?.where,
    cwd: inner?.tracker.cwd ?? session.cwd,
    state: session.state,
    client_id: clientId,
    reason: exit?.reason,
  };
}

/** The state, and how a command stands: the given one, or else the latest. */
export function progressFields(session: Session, given?: CommandRecord) {
  const { shell, record, transcript } = session;
  const command = given ?? latestCommand(session);
  return {
    state: session.state,
    command_id: command ? session.commandId(command) : null,
    exit_code: command ? command.exitCode : (record.exit?.code ?? null),
    where: given ? given.where : shell?.inner.top?.where,
    reason: shell?.lineIsIncomplete ? ('incomplete_input' as const) : (command?.cutOff ?? record.exit?.reason),
    editor: command?.end === null ? shell?.waitingEditor : undefined,
    warning: transcript.log.failure ? storageFailure(session).message : undefined,
  };
}

/** None while a line that was entered hasn't become a command, when the one before would pass for its result. */
export function latestCommand({ shell, record, transcript }: Session): CommandRecord | undefined {
  return (shell?.front ?? record).untracked ? undefined : transcript.history.latest;
}
