import { keySpans, maskKeysIn } from '../../core/redaction/index.ts';
import { type OutlineNode, walkOutline } from '../model/outline-tree.ts';
import type { Observation } from '../model/provider.ts';

const wordsOf = ({ text, label, value }: OutlineNode) => [text, label, value].join('\n');

/** A copy for an agent. Each node knows which keys it lost, so that a new key is still a change. */
export function maskObservation(observation: Observation): Observation {
  const masked = maskKeysIn(observation);
  const originals = [...walkOutline(observation.outline?.roots)].map(wordsOf);
  for (const [at, node] of [...walkOutline(masked.outline?.roots)].entries()) {
    const words = originals[at] ?? '';
    if (words !== wordsOf(node)) node.hiddenKeys = keySpans(words).map((span) => words.slice(...span));
  }
  return masked;
}
