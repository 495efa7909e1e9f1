import { withDescendants } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import { isPasswordMode, probeActivity } from './activity.ts';
import type { LiveShell } from './live-shell.ts';
import { opensPrompt } from './programs.ts';

/** Who would get what is typed now. */
interface InputReceiver {
  /** Undefined for the session's own shell, which also gets what a job leaves unread. */
  program?: string;
  /** That program's folder. */
  cwd?: string;
  fullScreen?: boolean;
  asksForPassword?: boolean;
}

const PASSWORD_PROMPT = /\bpass(?:word|phrase)\b.{0,120}: ?$/i;
const LAST_LINE_BYTES = 4096;

export async function findInputReceiver({ front, inner, pty, modes, transcript }: LiveShell): Promise<InputReceiver> {
  if (front.marked && front.phase === 'ready') return {};
  // The modes of a relayed terminal can't be seen.
  if (
    inner.top?.isRelayed &&
    front.current &&
    PASSWORD_PROMPT.test(transcript.textSince(transcript.position - LAST_LINE_BYTES))
  )
    return { asksForPassword: true };
  const { foreground, acceptsInput } = await probeActivity(pty);
  if (!foreground || acceptsInput === false) return {};
  if (await isPasswordMode(pty)) return { asksForPassword: true };
  if (acceptsInput === null && !modes.fullScreen) return {};
  return { program: foreground.name, cwd: await processFacts.cwd(foreground.pid), fullScreen: modes.fullScreen };
}

const EXEC = /(?:^|[;&|\n])\s*exec\s+[^\s\d<>&]/;
const PROMPT_END = /[>$#%:?\])❯»➜]\s*$/;

/**
 * The program in a busy session that the caller may mean its next command for: a shell, a REPL, a remote login, or
 * anything else that has been given a line. Undefined only for a job that works by itself, as a server or a build does.
 */
export async function findInnerPrompt(shell: LiveShell): Promise<string | undefined> {
  const { pty, tracker, modes, transcript } = shell;
  const [[family = []], activity] = await Promise.all([processFacts.families([pty.leader]), probeActivity(pty)]);
  const own = family.find(({ pid }) => pid === shell.promptGroup);
  const isReplaced = own && (shell.isReplacedBy(own) || EXEC.test(tracker.current?.text ?? ''));
  const job = family.filter((member) => member.inFront && member !== own);

  // Only a shell gives the keyboard to a job while it stays behind itself.
  const behind = family.find(
    (member) => member !== own && !member.inFront && job.some(({ parent }) => parent === member.pid),
  );
  // A subshell looks like the session's own shell.
  const started = withDescendants(family, job).filter(({ args }) => args.join(' ') !== own?.args.join(' '));
  for (const { pid, name } of [...(isReplaced ? [own] : []), ...started].filter(opensPrompt)) {
    // With its input from a pipe or a file, as in `python3 <<EOF`, it runs a script.
    if (!(await processFacts.streamOf(pid, 0))) return name;
  }
  if (behind) return behind.name;

  const { foreground, waiting, acceptsInput } = activity;
  const name = foreground?.name ?? 'a program';
  if (shell.receivedLine) return name;
  // The session's own `read` asks for an answer, and takes no commands.
  if (waiting) return job.length === 0 && !isReplaced && tracker.current ? undefined : name;
  if (acceptsInput === false) return undefined;
  if (modes.fullScreen) return (await processFacts.ports(family.map(({ pid }) => pid))).length > 0 ? undefined : name;
  // A server that reads keys ends its lines, and a prompt leaves the cursor after itself.
  const lastLine = transcript.textSince(Math.max(tracker.current?.start ?? 0, transcript.position - LAST_LINE_BYTES));
  const unfinished = lastLine.slice(lastLine.lastIndexOf('\n') + 1);
  return (acceptsInput ? unfinished.trim() !== '' : PROMPT_END.test(unfinished)) ? name : undefined;
}
