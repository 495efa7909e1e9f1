import { type ProcessInfo, type Terminal, withDescendants } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import { readTtyModes } from '../process/tty-modes.ts';
import { editorName, editsForGit, isEditor } from './programs.ts';

/** What the job that has the keyboard is doing, by the operating system's account. */
export interface Activity {
  foreground: ProcessInfo | undefined;
  /** It certainly can't go on without input. */
  waiting: boolean;
  /** Null when that can't be told. */
  acceptsInput: boolean | null;
  /** An editor that the job waits for, on this terminal or in a window of its own. */
  editor: string | undefined;
}

export async function probeActivity(terminal: Terminal): Promise<Activity> {
  const job = await processFacts.foreground(terminal);
  const [foreground] = job;
  const listening = foreground ? await processFacts.listening(terminal, job) : 'unknown';
  const editor =
    (listening === 'nothing' ? undefined : job.findLast(isEditor)?.name) ?? (await gitsEditor(terminal, job));
  if (listening === 'nothing') return { foreground, editor, waiting: false, acceptsInput: false };

  const blocked = listening === 'reading' || (await isPasswordMode(terminal));
  // A server that reads shortcut keys is doing its work, however it reads them.
  const waiting = blocked && (await processFacts.ports(job.map(({ pid }) => pid))).length === 0;
  return { foreground, editor, waiting, acceptsInput: blocked || listening === 'polling' ? true : null };
}

async function gitsEditor({ leader }: Terminal, job: readonly ProcessInfo[]): Promise<string | undefined> {
  const gits = job.filter(({ name }) => name === 'git').map(({ pid }) => pid);
  const isChild = ({ parent, name }: ProcessInfo) => gits.includes(parent) && name !== 'git';
  if (!job.some(isChild)) return undefined;
  const [family = []] = await processFacts.families([leader]);
  const editing = family.filter((child) => isChild(child) && editsForGit(child));
  return withDescendants(family, editing).map(editorName).find(Boolean);
}

export async function isPasswordMode({ tty }: Terminal): Promise<boolean> {
  const modes = await readTtyModes(tty);
  return modes?.canonical === true && !modes.echo;
}
