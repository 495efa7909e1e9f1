import type { Line } from './lines.ts';

const withoutRefs = (text: string) => text.replace(/("(?:[^"\\]|\\.)*")| ?\[\w+\]/g, '$1');

export const contentOfLine = ({ text, block }: Line) => [text, ...block].join('\n');

/** Ways to know a line again, best first: as the same element, as one rebuilt just so, and with another reference. */
const IDENTITIES: ((line: Line) => string)[] = [
  ({ node }) => node.key,
  (line) => `${withoutRefs(line.parent?.text ?? '')}\n${contentOfLine(line)}`,
  (line) => `${withoutRefs(line.parent?.text ?? '')}\n${withoutRefs(contentOfLine(line))}`,
];

/** Each of the lines `now` that was there `before`, with what it was. */
export function pairUp(
  before: readonly Line[],
  now: readonly Line[],
  hasLeft: (line: Line) => boolean,
): Map<Line, Line> {
  const pairs = new Map<Line, Line>();
  const unpaired = new Set(before);
  for (const [pass, identify] of IDENTITIES.entries()) {
    const waiting = new Map<string, Line[]>();
    for (const line of unpaired) {
      // What is still on the page, out of view, hasn't been rebuilt as something else.
      if (pass > 0 && hasLeft(line)) continue;
      const identity = identify(line);
      waiting.set(identity, [...(waiting.get(identity) ?? []), line]);
    }
    for (const line of now) {
      const earlier = pairs.has(line) ? undefined : waiting.get(identify(line))?.shift();
      if (!earlier) continue;
      pairs.set(line, earlier);
      unpaired.delete(earlier);
    }
  }
  return pairs;
}

/** Whether a reader could not tell the order of these siblings from the new ones alone. */
export function isShuffled(
  siblings: Line[],
  positionBefore: (line: Line) => number | undefined,
  isList: boolean,
): boolean {
  const positions = siblings.map(positionBefore);
  const kept = positions.filter((position) => position !== undefined);
  if (kept.some((position, at) => position < (kept[at - 1] ?? -1))) return true;
  const runs = positions.filter(
    (position, at) => position === undefined && (at === 0 || positions[at - 1] !== undefined),
  );
  return isList && kept.length > 1 && runs.length > 1;
}

export const briefly = ({ text }: Line) => withoutRefs(text);
