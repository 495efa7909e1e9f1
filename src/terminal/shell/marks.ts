export type Mark = NonNullable<ReturnType<typeof parseMark>>;

/** Tells one shell's marks from anything that a program prints. */
export const newSecret = () => Buffer.from(crypto.getRandomValues(new Uint8Array(12))).toString('hex');

/** What a shell reports about itself. The scripts beside this file print these. */
export function parseMark(payload: string) {
  const rest = payload.slice(2);
  switch (payload[0]) {
    // A prompt is about to be drawn.
    case 'A':
      return { kind: 'prompt', cwd: rest } as const;
    // The prompt is drawn, and the shell reads a line. bash adds the last status, for when its hooks were removed.
    case 'B':
      return { kind: 'input', code: /^\d+$/.test(rest) ? Number(rest) : undefined } as const;
    // A typed command starts. bash can't say what it is.
    case 'C':
      return { kind: 'start', text: rest || undefined } as const;
    // A command given by file starts.
    case 'R':
      return { kind: 'run' } as const;
    case 'D': {
      const [, code, cwd = ''] = /^(\d+);(.*)$/s.exec(rest) ?? [];
      return code === undefined ? undefined : ({ kind: 'end', code: Number(code), cwd } as const);
    }
    // The user's dotfiles begin, or are over.
    case 'S':
      return { kind: 'dotfiles', running: rest === '1' } as const;
    // Comes with the end of a command that was a pipeline, or that left stopped jobs.
    case 'J': {
      const [pipeline = [], stopped = [], [background] = []] = rest.split(';').map(numbersIn);
      return { kind: 'jobs', pipeline, stopped, background } as const;
    }
    // The exported variables have been written to the file with this number.
    case 'V': {
      const [number, code] = numbersIn(rest);
      return number === undefined ? undefined : ({ kind: 'variables', number, whole: code === 0 } as const);
    }
    // An inner shell waits for code on its terminal. The first time, it says what it is.
    case 'W': {
      const [name, ...home] = rest.split(';');
      const family = (['bash', 'zsh', 'fish'] as const).find((known) => known === name) ?? 'sh';
      return { kind: 'receiving', family, home: home.join(';') } as const;
    }
    default:
      return undefined;
  }
}

const numbersIn = (text: string): number[] => text.match(/\d+/g)?.map(Number) ?? [];
