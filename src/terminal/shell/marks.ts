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
  | { kind: 'end'; code: number; cwd: string };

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
    default:
      return undefined;
  }
}
