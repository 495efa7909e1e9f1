import { ancestorsOf, type Line } from './lines.ts';

export const withoutRefs = (text: string) => text.replace(/("(?:[^"\\]|\\.)*")| ?\[\w+\]/g, '$1');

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

/** The lines that are no more. A container stands for all that was in it, unless some of that is still there. */
export function goneOf(before: Line[], paired: Set<Line>, hasLeft: (line: Line) => boolean): Line[] {
  const gone = new Set(before.filter((line) => !paired.has(line) && !hasLeft(line)));
  for (const line of before) if (!gone.has(line)) for (const outer of ancestorsOf(line)) gone.delete(outer);
  return [...gone].filter(({ parent }) => !parent || !gone.has(parent));
}
