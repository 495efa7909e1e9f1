import type { Origin } from '../../core/caller.ts';
import { TillerError } from '../../core/errors.ts';
import { QUIET_MS } from '../live-shell.ts';
import type { Session } from '../session.ts';

/** Who has typed a line here that hasn't been entered. */
export function unsentLineAuthor({ shell, transcript }: Session): Origin | undefined {
  if (!shell?.draft.author) return undefined;
  const { draft } = shell;
  const echoMayBeLate = shell.state !== 'idle' && shell.msSinceInput < QUIET_MS;
  if (draft.certain || echoMayBeLate) return draft.author;
  // Keys that a program acted on, such as the q that ends a pager, leave no echo on the last line.
  const lastLine = transcript.textSince(0).split('\n').at(-1);
  // A shell without a line editor prints its prompt after such an echo, and others redraw the line after their prompt.
  const echo = shell.tracker.marked ? `${draft.text.trimEnd()}  ` : draft.text;
  if (draft.text.trim() && `${lastLine}  `.includes(echo)) return draft.author;
  draft.clear();
  return undefined;
}

export function assertPersonIsNotTyping(session: Session, origin: Origin): void {
  if (origin === 'person' || unsentLineAuthor(session) !== 'person') return;
  throw new TillerError(
    'person_typing',
    `The person has typed a line in session ${session.id} and hasn't sent it. Try again later, or use another session.`,
    { session_id: session.id },
  );
}
