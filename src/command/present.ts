import { showHidden } from '../core/show-hidden.ts';
import type { Presentation } from './reply.ts';

/** One `name: value` line for each field. */
export function presentFields(reply: object): Presentation {
  const show = (value: unknown): string =>
    Array.isArray(value) ? value.map(show).join(', ') : typeof value === 'object' ? JSON.stringify(value) : `${value}`;
  const fields = Object.entries(reply).filter(([, value]) => value !== undefined && value !== null && show(value));
  return { text: presentTable(fields.map(([name, value]) => [`${name}:`, show(value)])) };
}

/** Aligned columns. Control characters are shown as escapes, so a name or a path can't drive the terminal. */
export function presentTable(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(showHidden));
  const width = (column: number) => Math.max(...cells.map((row) => row[column]?.length ?? 0));
  const widths = (cells[0] ?? []).map((_, column) => width(column));
  const line = (row: string[]) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return cells.map((row) => `${line(row).trimEnd()}\n`).join('');
}

export function presentJson(value: unknown): Presentation {
  // JSON leaves these control characters as they are, and a terminal would act on them.
  const text = JSON.stringify(value, null, 2).replace(
    /[\x7f-\x9f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  return { text: `${text}\n` };
}

export const presentNothing = (): Presentation => ({ text: '' });
