// Tiller's own lines about a screen. All but the first are in parentheses.
import type { Observation } from '../model/provider.ts';
import { quote } from './quote.ts';

const DIALOGS = ['alert', 'confirm', 'prompt'];

export function titleOf({ page: { url, title }, foreground }: Observation): string {
  if (url !== undefined) return `page ${title ? `${quote(title, 100)} ` : ''}${quote(url, 200)}`;
  const { packageName, activity } = foreground?.actual ?? {};
  return ['app', ...[packageName, activity?.split('.').at(-1)].flatMap((name) => (name ? quote(name, 100) : []))].join(
    ' ',
  );
}

export function dialogNote({ dialog }: Observation): string[] {
  if (!dialog) return [];
  const { type, message, defaultValue } = dialog;
  if (type === 'beforeunload')
    return ['(the page has not been left, as it may have unsaved changes: to leave, accept with the action dialog)'];
  const words = `${quote(message, 500)}${defaultValue ? ` = ${quote(defaultValue, 200)}` : ''}`;
  return [`(${DIALOGS.includes(type) ? type : 'dialog'} ${words} stops the page: answer it with the action dialog)`];
}

export const warningNotes = ({ warnings = [] }: Observation) =>
  warnings.map(({ code, message }) => `(${code}: ${quote(message, 200)})`);

export const tabsNote = ({ tabs }: Observation) =>
  tabs
    ? [`(other tabs: ${tabs.map(({ targetId, title, url }) => `${targetId} ${quote(title || url, 40)}`).join(', ')})`]
    : [];

export const conditionsNote = ({ page: { conditions } }: Observation) =>
  conditions ? [`(conditions: ${quote(conditions, 200)})`] : [];

export const undrawnNote = ({ outline }: Observation) =>
  outline?.hasUndrawnRows ? ['(a list may have rows that exist only once it is scrolled or filtered to them)'] : [];

export const keyboardNote = ({ keyboard }: Observation) => (keyboard ? ['(the keyboard is up)'] : []);

export function offScreenNote({ outline, total, nodes, page }: Observation): string[] {
  const { count, headings } = outline
    ? (outline.offScreen ?? { count: 0 })
    : { count: total - nodes.length, headings: [] };
  if (count <= 0) return [];
  const { scrollY = 0, scrollHeight = 0, height = 0 } = page.viewport ?? {};
  const sides = [scrollY > 0 && 'above', scrollY + height < scrollHeight - 1 && 'below'].filter(Boolean);
  const among = headings?.length ? `, with ${headings.map((heading) => quote(heading, 30)).join(' ')}` : '';
  return [`(${count} more ${sides.join(' and ') || 'off screen'}${among}: scroll, or look with find or within)`];
}
