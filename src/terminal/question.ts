import { type LiveShell, QUIET_MS } from './live-shell.ts';

const RECENT_BYTES = 4096;

/** An unfinished line that asks whatever the program is: `Proceed? (y)`, `Overwrite [y/N]`, `Password:`. */
const QUESTION = /\?(?:\s.*)?$|[[(]y(?:es)?\/no?\b.*$|pass(?:word|phrase).*: ?$/i;

/** One that asks if the program reads the keyboard: `Name: `, `name: (shop) `, `> `. */
const PROMPT = /(?:[:>$#❯›»]|: \(.*\)) $/;

/** The open question of Inquirer, prompts or Clack, whose choices follow on lines of their own. */
const MENU = /^[?◆] .*(?:\n.*){0,20}\n[❯›>│].*(?:\n.*){0,20}$(?![\s\S])/m;

/** Where in the output each shell's last question was reported. */
const reported = new WeakMap<LiveShell, number>();

function recentText({ transcript, front }: LiveShell): string {
  const start = front.current?.start ?? 0;
  return transcript.textSince(Math.max(start, transcript.position - RECENT_BYTES));
}

/** The line that the cursor is on. */
export function unfinishedLine(shell: LiveShell): string {
  const text = recentText(shell);
  return text.slice(text.lastIndexOf('\n') + 1);
}

/**
 * Whether the job waits for an answer. The system can't tell that of a program which polls the keyboard, as all of
 * Node's do, so there the question has to show in the output.
 */
export function asksQuestion(shell: LiveShell): boolean {
  if (shell.state === 'waiting_input') return true;
  const { acceptsInput = false, editor } = shell.activity ?? {};
  if (shell.state !== 'running' || shell.silentMs < QUIET_MS) return false;
  if (editor || acceptsInput === false) return editor !== undefined;
  const line = unfinishedLine(shell);
  return QUESTION.test(line) || (acceptsInput === true && (PROMPT.test(line) || MENU.test(recentText(shell))));
}

/** A caller that has been told of a question can wait again while the person answers it. */
export function hasNewQuestion(shell: LiveShell): boolean {
  if (shell.state === 'waiting_input') return shell.hasNewWait;
  return reported.get(shell) !== shell.transcript.position && asksQuestion(shell);
}

export function acknowledgeQuestion(shell: LiveShell): void {
  shell.acknowledgeWait();
  if (asksQuestion(shell)) reported.set(shell, shell.transcript.position);
}
