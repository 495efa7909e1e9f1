import { splitAction } from '../protocol/chord.ts';
import { LANGUAGES, type MenuItem } from '../protocol/scene.ts';
import { LABELS } from './labels.ts';
import { IS_MAC, scene } from './scene.ts';

const BY_KEY = new Map<string, string[]>(Object.entries(LABELS));

const LANGUAGE_NAMES = new Map(Object.entries({ en: 'English', ru: 'Русский', pt: 'Português', zh: '中文' }));

/** For a key that is put together from data. */
export function labelOf(key: string): string | undefined {
  return BY_KEY.get(key)?.[LANGUAGES.indexOf(scene().language)];
}

export const t = (key: keyof typeof LABELS) => labelOf(key) ?? key;

export const choiceName = (choice: string) => LANGUAGE_NAMES.get(choice) ?? labelOf(`choice.${choice}`) ?? choice;

export function menuLabel({ action, title, asks }: MenuItem): string {
  const [name, argument] = splitAction(action);
  if (name.startsWith('agent.')) return `${t('agent.start')} ${title ?? name.slice('agent.'.length)}`;
  if (name === 'page.choose') return title || '—';
  if (name.startsWith('view.')) return labelOf(`view.${argument}`) ?? action;
  const detail = title ?? (name.endsWith('.set') && argument ? choiceName(argument) : argument);
  return `${labelOf(name) ?? name}${detail ? `: ${detail}` : ''}${asks ? '…' : ''}`;
}

const MAC_KEY_NAMES = { cmd: '⌘', ctrl: '⌃', alt: '⌥', shift: '⇧', enter: '↩' };
const KEY_NAMES = new Map(Object.entries({ up: '↑', down: '↓', left: '←', right: '→', ...(IS_MAC && MAC_KEY_NAMES) }));

/** The chord that runs an action, as this system writes it. */
export function chordFor(action: string): string | undefined {
  const same = [action, action.replace('view.open', 'view.toggle')];
  const chord = Object.entries(scene().keys).find(([, bound]) => same.includes(bound))?.[0];
  const names = chord
    ?.split('+')
    .map((name) => KEY_NAMES.get(name) ?? name.replace(/^./, (first) => first.toUpperCase()));
  return names?.join(IS_MAC ? '' : '+');
}

export function shortPath(path: string): string {
  const { home } = scene();
  return home.length > 1 && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.max(0, Math.floor(Math.log2(bytes) / 10)));
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}
