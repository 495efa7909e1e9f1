import type { Observation } from '../model/provider.ts';
import { ancestorsOf, bytesIn, indentOf, type Line, linesOf, print } from './lines.ts';
import {
  conditionsNote,
  dialogNote,
  keyboardNote,
  offScreenNote,
  tabsNote,
  titleOf,
  undrawnNote,
  warningNotes,
} from './notes.ts';

/** Kept for the note that says what was cut. */
export const CUT_NOTE_BYTES = 90;

/** What one caller has been told of one target's screen, which is what its next changes are counted from. */
export class Shown {
  last: { observation: Observation; lines: Line[] } | undefined;

  /** What is behind a dialog is remembered as it was last given, so that its changes are told when the dialog closes. */
  remember(observation: Observation, lines: Line[]): void {
    const earlier = new Map(this.last?.lines.map((line) => [line.node.key, line]));
    this.last = {
      observation,
      lines: lines.flatMap((line) => (line.isHidden ? (earlier.get(line.node.key) ?? []) : line)),
    };
  }
}

/** A screen, or the nodes that `find`, `within` or `offset` asked for. */
export function outlineScreen(observation: Observation, maxBytes: number, shown?: Shown): string {
  if (observation.dialog) return [titleOf(observation), ...dialogNote(observation)].join('\n');
  const lines = linesOf(observation);
  if (observation.onScreen) shown?.remember(observation, lines);
  return printScreen(observation, lines, maxBytes);
}

export function printScreen(observation: Observation, all: Line[], maxBytes: number): string {
  const { onScreen, total, nodes } = observation;
  const lines = all.filter(({ isHidden }) => !isHidden);
  const isModal = lines.length < all.length;
  const head = onScreen ? [titleOf(observation)] : [];
  const rest = isModal ? ['(the rest of the page is behind this, and out of use)'] : offScreenNote(observation);
  const notes = [
    ...(onScreen
      ? [...rest, ...conditionsNote(observation), ...keyboardNote(observation), ...tabsNote(observation)]
      : []),
    ...undrawnNote(observation),
    ...warningNotes(observation),
  ];
  const room = maxBytes - bytesIn([...head, ...notes].join('\n')) - CUT_NOTE_BYTES;

  // One long text mustn't crowd the rest out, unless it is what was asked for.
  const share = onScreen ? room / 3 : room * (lines.length > 3 ? 0.6 : 0.9);
  const printed = new Map<Line, string>();
  for (const line of lines) {
    const indent = indentOf([...ancestorsOf(line)].length);
    printed.set(line, indent + print(line.text, line.block, indent, share, line.node.lines));
  }
  const { kept, next } = fit(printed, room, onScreen);
  const body = lines.flatMap((line) => (kept.has(line) ? (printed.get(line) ?? []) : []));

  const offset = next ?? (onScreen ? total : (nodes.at(-1)?.index ?? total) + 1);
  if (onScreen && next !== undefined)
    body.push(`(cut: ${lines.length - kept.size} more lines; look with within, find, or offset ${next})`);
  else if (offset < total) body.push(`(${total - offset} more: look again with offset ${offset})`);
  if (body.length === 0) body.push(onScreen ? '(nothing is on screen)' : total > 0 ? '(no more)' : '(nothing found)');
  return [...head, ...body, ...notes].join('\n');
}

/** Keeps lines with their containers, a dialog's first and then in the order that `offset` counts. */
function fit(printed: Map<Line, string>, maxBytes: number, isScreen: boolean): { kept: Set<Line>; next?: number } {
  const parents = new Set([...printed.keys()].map(({ parent }) => parent));
  const rank = ({ inFront, index = -1 }: Line) => (isScreen && inFront ? index - 1e9 : index);
  const queue = [...printed.keys()].filter((line) => line.index !== undefined || !parents.has(line));
  // A line with no index, such as a row of empty cells, goes with the line before it.
  let previous = -1;
  const ranked = queue.map((line) => {
    if (line.index !== undefined) previous = rank(line);
    return { line, rank: previous };
  });
  const kept = new Set<Line>();
  let [room, hasNode] = [maxBytes, false];
  for (const [at, { line }] of ranked.sort((a, b) => a.rank - b.rank).entries()) {
    const added = [line, ...ancestorsOf(line)].filter((it) => !kept.has(it));
    for (const it of added) room -= bytesIn(printed.get(it) ?? '') + 1;
    if (room < 0 && hasNode) {
      const indexes = ranked.slice(at).flatMap(({ line }) => line.index ?? []);
      return { kept, next: indexes.length > 0 ? Math.min(...indexes) : undefined };
    }
    hasNode ||= line.index !== undefined;
    for (const it of added) kept.add(it);
  }
  return { kept };
}
