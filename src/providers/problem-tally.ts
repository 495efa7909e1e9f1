import type { ProblemList } from '../apps/model/problems.ts';
import { collapse, shorten } from '../apps/model/text.ts';
import { hostPasswords, maskKeys, maskSecretFields } from '../core/redaction/index.ts';

const MAX_QUOTED = 3;
const QUOTED_LENGTH = 200;

/** The problems of one kind that have not been reported yet. */
export class ProblemTally {
  #unreported = { count: 0, repeats: new Map<string, number>() };

  get isEmpty(): boolean {
    return this.#unreported.count === 0;
  }

  /** Gives a function that withdraws the problem, unless it has been reported by then. */
  add(text: string): () => void {
    const batch = this.#unreported;
    const count = (by: number) => {
      batch.count += by;
      const repeats = (batch.repeats.get(text) ?? 0) + by;
      if (repeats <= 0) batch.repeats.delete(text);
      else if (batch.repeats.has(text) || batch.repeats.size < MAX_QUOTED) batch.repeats.set(text, repeats);
    };
    count(1);
    return () => count(-1);
  }

  take(): ProblemList | undefined {
    const { count, repeats } = this.#unreported;
    this.#unreported = { count: 0, repeats: new Map() };
    const first = [...repeats].map(([text, times]) => quoted(text) + (times > 1 ? ` (x${times})` : ''));
    return count > 0 ? { count, first } : undefined;
  }
}

/** Masked before it is cut, since half of a password would not be known for one. */
function quoted(text: string): string {
  const masked = maskKeys(maskSecretFields(hostPasswords.maskText(hostPasswords.maskText(text, 'data'), 'log')));
  return shorten(collapse(masked), QUOTED_LENGTH);
}
