// Which lines a list of changes has: those that are new or changed, and those that place them.
import { contentOfLine } from './compare.ts';
import { ancestorsOf, bytesIn, type Line } from './lines.ts';
import { FIELDS, LAYERS, TABLES } from './roles.ts';

/** More lines than this that are gone are only counted. */
export const MAX_GONE = 3;

const MAX_CONTEXT_BYTES = 140;

/** A text this short, such as a number, says nothing without the line before it. */
const FRAGMENT = /^"\S{0,12}"/;

const MEMBERS = ['row', 'item', 'option', 'treeitem'];

export type Mark = '+' | '~' | ' ';

export function mark(lines: Line[], before: Line[], pairs: Map<Line, Line>, gone: Line[]): Map<Line, Mark> {
  const marks = new Map<Line, Mark>();
  const families = new Map<Line | undefined, Line[]>();
  for (const line of lines) {
    const earlier = pairs.get(line);
    if (!earlier) marks.set(line, '+');
    else if (contentOfLine(earlier) !== contentOfLine(line) || earlier.hiddenKeys !== line.hiddenKeys)
      marks.set(line, '~');
    if (!families.get(line.parent)?.push(line)) families.set(line.parent, [line]);
  }
  const news = [...marks.keys()];
  const give = (line: Line | undefined) => {
    for (const it of line && !marks.has(line) ? [line, ...namingLine(line, lines)] : [])
      if (!marks.has(it)) marks.set(it, ' ');
  };

  const positions = new Map<Line | undefined, number>(before.map((line, at) => [line, at]));
  // A count doesn't say which rows a filter has left.
  const thinned = new Set(gone.length > MAX_GONE ? gone.filter(isMember).map(({ parent }) => parent) : []);
  for (const [parent, siblings] of families) {
    const role = parent?.node.role ?? '';
    const isOpened = parent && !pairs.has(parent) && (LAYERS.has(role) || role === 'item');
    const isSorted = siblings.some((line) => sortOf(line) !== sortOf(pairs.get(line) ?? line));
    const isList = TABLES.has(role) || siblings.every(isMember);
    const given =
      isOpened ||
      isSorted ||
      isShuffled(
        siblings.map((line) => positions.get(pairs.get(line))),
        isList,
      )
        ? siblings
        : siblings.filter((line) => isMember(line) && pairs.has(line) && thinned.has(pairs.get(line)?.parent));
    const needed = isOpened ? given : given.filter((line) => !isFilterRow(line));
    if (given.length > 0) [parent, ...needed].forEach(give);
  }

  for (const line of news) {
    const isRow = line.node.role === 'row';
    const around = [...ancestorsOf(line)];
    const item = around.find(({ node }) => node.role === 'item' || node.role === 'row');
    give(item ?? (isRow || !pairs.has(line) ? around.find(({ node }) => node.nodeRef) : undefined));
    const siblings = families.get(line.parent) ?? [];
    const previous = siblings[siblings.indexOf(line) - 1];
    if (!previous || line.node.nodeRef || isRow || bytesIn(previous.text) > MAX_CONTEXT_BYTES) continue;
    // A message that appears under a field is about that field.
    const isRemark = !pairs.has(line) && FIELDS.has(previous.node.role);
    if (isRemark || FRAGMENT.test(line.text)) give(previous);
  }
  return marks;
}

const isMember = ({ node }: Line) => MEMBERS.includes(node.role);

const isFilterRow = ({ node, text }: Line) => node.isSubheader && text.startsWith('row');

const sortOf = ({ node }: Line) => (node.role === 'row' ? node.children?.map(({ sort }) => sort).join() : undefined);

/** For an item or a row whose own line has no words, the first line in it that has. */
export function namingLine(line: Line, lines: Line[]): Line[] {
  if (!isMember(line) || line.text.includes('"')) return [];
  const named = lines.slice(lines.indexOf(line)).find(({ text }) => text.includes('"'));
  return named && [...ancestorsOf(named)].includes(line) ? [named] : [];
}

/** Whether a reader could not tell the order of siblings from the new ones alone, given where each was before. */
function isShuffled(positions: (number | undefined)[], isList: boolean): boolean {
  const kept = positions.filter((position) => position !== undefined);
  if (kept.some((position, at) => position < (kept[at - 1] ?? -1))) return true;
  const runs = positions.filter(
    (position, at) => position === undefined && (at === 0 || positions[at - 1] !== undefined),
  );
  return isList && kept.length > 1 && runs.length > 1;
}
