import type { Observation } from '../model/provider.ts';
import { briefly, contentOfLine, isShuffled, pairUp } from './compare.ts';
import { ancestorsOf, bytesIn, indentOf, type Line, linesOf, print } from './lines.ts';
import { conditionsNote, keyboardNote, offScreenNote, tabsNote, titleOf, warningNotes } from './notes.ts';
import { contentOf, statesOf } from './phrase.ts';
import { FIELDS, LAYERS, TABLES } from './roles.ts';
import { outlineScreen, printScreen, type Shown } from './screen.ts';

const MAX_GONE = 3;
const BRIEF_BYTES = 70;

/** A text this short, such as a number, says nothing without the line before it. */
const FRAGMENT = /^"\S{0,12}"/;

/** The loss of one of these shows as no other word. */
const LONE_STATES = ['checked', 'pressed', 'expanded', 'selected', 'disabled', 'invalid'];

type Mark = '+' | '~' | ' ';

/**
 * How the screen differs from what the caller was last shown. `observations` are those after each of its actions since.
 * Gives the screen where there is nothing to compare it with, or where that is shorter.
 */
export function outlineChanges(observations: readonly Observation[], maxBytes: number, shown: Shown): string {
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
  const title = titleOf(observation);
  const text = [
    ...(title === titleOf(last.observation) ? [] : [`~ ${title}`]),
    ...printGone(last.lines, new Set(pairs.values()), hasLeft),
    ...printMarked(lines, mark(lines, last.lines, pairs), pairs, maxBytes / 3),
    ...notesOf(last.observation, observations),
  ].join('\n');
  if (text === '') return '(no change)';
  const screen = printScreen(observation, all, maxBytes);
  return bytesIn(text) > Math.min(maxBytes, bytesIn(screen)) ? screen : text;
}

/** The lines to give: those that are new or changed, and those that place them. */
function mark(lines: Line[], before: Line[], pairs: Map<Line, Line>): Map<Line, Mark> {
  const marks = new Map<Line, Mark>();
  const families = new Map<Line | undefined, Line[]>();
  for (const line of lines) {
    const earlier = pairs.get(line);
    if (!earlier) marks.set(line, '+');
    else if (contentOfLine(earlier) !== contentOfLine(line)) marks.set(line, '~');
    families.set(line.parent, [...(families.get(line.parent) ?? []), line]);
  }
  const positions = new Map<Line | undefined, number>(before.map((line, at) => [line, at]));
  const give = (line: Line | undefined) => {
    if (!line || marks.has(line)) return;
    marks.set(line, ' ');
    if (line.text === 'item') give(families.get(line)?.find(({ text }) => text.includes('"')));
  };
  const news = [...marks.keys()];
  for (const [parent, siblings] of families) {
    const role = parent?.node.role ?? '';
    const isOpened = parent && !pairs.has(parent) && (LAYERS.has(role) || role === 'item');
    const isList = TABLES.has(role) || siblings.every(({ node }) => node.role === 'item');
    if (isOpened || isShuffled(siblings, (line) => positions.get(pairs.get(line)), isList)) {
      give(parent);
      siblings.forEach(give);
    }
  }
  for (const line of news) {
    const isRow = line.node.role === 'row';
    const around = [...ancestorsOf(line)];
    const item = around.find(({ node }) => node.role === 'item' || node.role === 'row');
    give(item ?? (isRow || !pairs.has(line) ? around.find(({ node }) => node.nodeRef) : undefined));
    const siblings = families.get(line.parent) ?? [];
    const previous = siblings[siblings.indexOf(line) - 1];
    if (!previous || line.node.nodeRef || isRow || bytesIn(previous.text) > 2 * BRIEF_BYTES) continue;
    // A message that appears under a field is about that field.
    const isRemark = !pairs.has(line) && FIELDS.has(previous.node.role);
    if (isRemark || FRAGMENT.test(line.text)) give(previous);
  }
  return marks;
}

function printMarked(lines: Line[], marks: Map<Line, Mark>, pairs: Map<Line, Line>, maxBytes: number): string[] {
  return lines.flatMap((line) => {
    const sign = marks.get(line);
    if (!sign) return [];
    const indent = indentOf([...ancestorsOf(line)].filter((it) => marks.has(it)).length);
    const earlier = pairs.get(line);
    if (!earlier) return `+ ${indent}${print(line.text, line.block, `  ${indent}`, maxBytes)}`;
    const { block, skipped } = changedPart(earlier.block, line.block);
    const text = [line.text, ...lossesOf(earlier, line), ...(sign === '~' ? skipped : [])].join(' ');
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

/** A container that is gone stands for all that was in it. */
function printGone(before: Line[], paired: Set<Line>, hasLeft: (line: Line) => boolean): string[] {
  const gone = new Set(before.filter((line) => !paired.has(line) && !hasLeft(line)));
  for (const line of before) if (!gone.has(line)) for (const outer of ancestorsOf(line)) gone.delete(outer);
  const outermost = [...gone].filter(({ parent }) => !parent || !gone.has(parent));
  const isCounted = outermost.length > MAX_GONE;
  const named = isCounted ? outermost.filter(({ node }) => LAYERS.has(node.role)).slice(0, MAX_GONE) : outermost;
  const nameOf = (line: Line) => {
    const inner = line.text === 'item' ? before.find((it) => it.parent === line && it.text.includes('"')) : undefined;
    return `- ${print(briefly(line) + (inner ? ` ${briefly(inner)}` : ''), [], '', BRIEF_BYTES)}`;
  };
  return [
    ...named.map(nameOf),
    ...(outermost.length > named.length ? [`- (${outermost.length - named.length} lines)`] : []),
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
