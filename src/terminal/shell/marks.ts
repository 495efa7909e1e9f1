import type { JobReport } from '../interrupt-detector.ts';

/** What a shell reports about itself. The scripts beside this file print these. */
export type Mark =
  /** A prompt is about to be drawn. */
  | { kind: 'prompt'; cwd: string }
  /** The prompt is drawn, and the shell reads a line. bash adds the last status, for when its hooks were removed. */
  | { kind: 'input'; code: number | undefined }
  /** A typed command starts. bash can't say what it is. */
  | { kind: 'start'; text: string | undefined }
  /** A command given by file starts. */
  | { kind: 'run' }
  | { kind: 'end'; code: number; cwd: string }
  /** The user's dotfiles begin, or are over. */
  | { kind: 'dotfiles'; running: boolean }
  /** Comes with the end of a command that was a pipeline, or that left stopped jobs. */
  | ({ kind: 'jobs' } & JobReport)
  /** The exported variables have been written to the file with this number. */
  | { kind: 'variables'; number: number; whole: boolean };

export function parseMark(payload: string): Mark | undefined {
  const rest = payload.slice(2);
  switch (payload[0]) {
    case 'A':
      return { kind: 'prompt', cwd: rest };
    case 'B':
      return { kind: 'input', code: /^\d+$/.test(rest) ? Number(rest) : undefined };
    case 'C':
      return { kind: 'start', text: rest || undefined };
    case 'R':
      return { kind: 'run' };
    case 'D': {
      const [, code, cwd = ''] = /^(\d+);(.*)$/s.exec(rest) ?? [];
      return code === undefined ? undefined : { kind: 'end', code: Number(code), cwd };
    }
    case 'S':
      return { kind: 'dotfiles', running: rest === '1' };
    case 'J': {
      const [pipeline = [], stopped = [], [background] = []] = rest.split(';').map(numbersIn);
      return { kind: 'jobs', pipeline, stopped, background };
    }
    case 'V': {
      const [number, code] = numbersIn(rest);
      return number === undefined ? undefined : { kind: 'variables', number, whole: code === 0 };
    }
    default:
      return undefined;
  }
}

function numbersIn(text: string): number[] {
  return text.match(/\d+/g)?.map(Number) ?? [];
}
