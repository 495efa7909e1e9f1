import type { ProcessInfo, Terminal } from '../process/facts.ts';
import { processFacts } from '../process/system.ts';
import { readTtyModes } from '../process/tty-modes.ts';

/** What the job that has the keyboard is doing, by the operating system's account. */
export interface Activity {
  foreground: ProcessInfo | undefined;
  /** It certainly can't go on without input. */
  waiting: boolean;
  /** Null when that can't be told. */
  acceptsInput: boolean | null;
}

export async function probeActivity(terminal: Terminal): Promise<Activity> {
  const job = await processFacts.foreground(terminal);
  const [foreground] = job;
  const listening = foreground ? await processFacts.listening(terminal, job) : 'unknown';
  if (listening === 'nothing') return { foreground, waiting: false, acceptsInput: false };

  const blocked = listening === 'reading' || (await isPasswordMode(terminal));
  // A server that reads shortcut keys is doing its work, however it reads them.
  const waiting = blocked && (await processFacts.ports(job.map(({ pid }) => pid))).length === 0;
  return { foreground, waiting, acceptsInput: blocked || listening === 'polling' ? true : null };
}

export async function isPasswordMode({ tty }: Terminal): Promise<boolean> {
  const modes = await readTtyModes(tty);
  return modes?.canonical === true && !modes.echo;
}
