import type { Observation } from '../model/provider.ts';
import { goneOf, pairUp, withoutRefs } from './compare.ts';
import { ancestorsOf, bytesIn, indentOf, type Line, linesOf, print } from './lines.ts';
import { MAX_GONE, type Mark, mark, namingLine } from './marks.ts';
import { conditionsNote, keyboardNote, offScreenNote, tabsNote, titleOf, warningNotes } from './notes.ts';
import { contentOf, optionsOf, statesOf } from './phrase.ts';
import { LAYERS } from './roles.ts';
import { outlineScreen, printScreen, type Shown } from './screen.ts';

const BRIEF_BYTES = 70;

/** The loss of one of these shows as no other word. */
const LONE_STATES = ['checked', 'pressed', 'expanded', 'selected', 'disabled', 'invalid'];

/**
 * How the screen differs from what the caller was last shown. `observations` are those after each of its actions since.
 * A field of several lines that holds one of the `typed` texts only says so.
 * Gives the screen where there is nothing to compare it with, or where that is shorter.
 */
export function outlineChanges(
  observations: readonly Observation[],
  maxBytes: number,
  shown: Shown,
  typed: readonly string[] = [],
): string {
  const observation = observations.at(-1);
  if (!observation) return '(no change)';
  if (observations.some(({ changes }) => changes?.navigated)) shown.last = undefined;
  const { last } = shown;
  if (!last || observation.dialog || !observation.onScreen) return outlineScreen(observation, maxBytes, shown);

  const all = linesOf(observation);
  shown.remember(observation, all);
  const away = new Set(observations.flatMap(({ outline }) => outline?.away ?? []));
  const hasLeft = ({ node }: Line) => away.has(node.key);
  const pairs = pairUp(last.lines, all, hasLeft);
  const lines = all.filter(({ isHidden }) => !isHidden);
  const gone = goneOf(last.lines, new Set(pairs.values()), hasLeft);
  const title = titleOf(observation);
  const text = [
    ...(title === titleOf(last.observation) ? [] : [`~ ${title}`]),
    ...printGone(gone, last.lines),
    ...printMarked(lines, mark(lines, last.lines, pairs, gone), pairs, typed, maxBytes / 3),
    ...notesOf(last.observation, observations),
  ].join('\n');
  if (text === '') return '(no change)';
  const screen = printScreen(observation, all, maxBytes);
  return bytesIn(text) > Math.min(maxBytes, bytesIn(screen)) ? screen : text;
}

function printMarked(
  lines: Line[],
  marks: Map<Line, Mark>,
  pairs: Map<Line, Line>,
  typed: readonly string[],
  maxBytes: number,
): string[] {
  return lines.flatMap((line) => {
    const sign = marks.get(line);
    if (!sign) return [];
    const indent = indentOf([...ancestorsOf(line)].filter((it) => marks.has(it)).length);
    const earlier = pairs.get(line);
    if (sign !== ' ' && line.block.length > 0 && typed.includes(contentOf(line.node) ?? ''))
      return `${sign} ${indent}${print(`${line.text} (as typed)`, [], '', maxBytes)}`;
    if (!earlier) return `+ ${indent}${print(line.text, line.block, `  ${indent}`, maxBytes)}`;
    const { block, skipped } = changedPart(earlier.block, line.block);
    // A list's choices are long, and known.
    const choices = optionsOf(line.node);
    const own = choices && choices === optionsOf(earlier.node) ? line.text.replace(` ${choices}`, () => '') : line.text;
    const hasNewKey = earlier.hiddenKeys && line.hiddenKeys && earlier.hiddenKeys !== line.hiddenKeys;
    const text = [
      own,
      ...lossesOf(earlier, line),
      ...(hasNewKey ? ['(the hidden key changed)'] : []),
      ...(sign === '~' ? skipped : []),
    ].join(' ');
    return `${sign} ${indent}${print(text, block, `  ${indent}`, maxBytes)}`;
  });
}

/** What a changed line would otherwise say only by leaving a word out. */
function lossesOf({ node: before }: Line, { node, text }: Line): string[] {
  const states = statesOf(node);
  const isSaid = (state: string) =>
    states.includes(state) ||
    (state === 'checked' && states.includes('unchecked')) ||
    (state === 'expanded' && states.includes('collapsed'));
  const lost = statesOf(before).filter((state) => LONE_STATES.includes(state) && !isSaid(state));
  const isEmptied = contentOf(before) && !contentOf(node) && !text.startsWith('row');
  return [...(isEmptied ? ['= ""'] : []), ...(lost.length > 0 ? [`(no longer ${lost.join(', ')})`] : [])];
}

/** The lines of a block from the first that differs to the last, with one on either side. */
function changedPart(before: string[], now: string[]): { block: string[]; skipped: string[] } {
  let [start, end] = [0, 0];
  const most = Math.min(before.length, now.length);
  while (start < most && before[start] === now[start]) start++;
  if (start === now.length && start === before.length) return { block: [], skipped: [] };
  while (end < most - start && before.at(-1 - end) === now.at(-1 - end)) end++;
  const [from, to] = [Math.max(0, start - 1), now.length - Math.max(0, end - 1)];
  if (now.length - (to - from) < 4) return { block: now, skipped: [] };
  return { block: now.slice(from, to), skipped: [`(lines ${from + 1}-${to} of ${now.length})`] };
}

function printGone(gone: Line[], before: Line[]): string[] {
  const named = gone.length > MAX_GONE ? gone.filter(({ node }) => LAYERS.has(node.role)).slice(0, MAX_GONE) : gone;
  const briefly = (line: Line) => [line, ...namingLine(line, before)].map(({ text }) => withoutRefs(text)).join(' ');
  return [
    ...named.map((line) => `- ${print(briefly(line), [], '', BRIEF_BYTES)}`),
    ...(gone.length > named.length ? [`- (${gone.length - named.length} lines)`] : []),
  ];
}

function notesOf(before: Observation, observations: readonly Observation[]): string[] {
  const now = observations.at(-1) ?? before;
  const ifChanged = (note: (observation: Observation) => string[], ended: string) =>
    note(before).join() === note(now).join() ? [] : [note(now)[0] ?? ended];
  const unlisted = observations.reduce((sum, { outline }) => sum + (outline?.unlistedChanges ?? 0), 0);
  const hasScrolled = before.page.viewport?.scrollY !== now.page.viewport?.scrollY;
  const sidesOf = (observation: Observation) => /more [a-z ]+/.exec(offScreenNote(observation).join())?.[0];
  return [
    ...(unlisted > 0 ? [`(${unlisted} changes off screen: look with find or within)`] : []),
    ...(hasScrolled && sidesOf(before) !== sidesOf(now) ? offScreenNote(now) : []),
    ...ifChanged(conditionsNote, '(no conditions)'),
    ...ifChanged(keyboardNote, '(the keyboard is down)'),
    ...ifChanged(tabsNote, '(no other tabs)'),
    ...ifChanged(warningNotes, '').filter(Boolean),
  ];
}
