import { describeRepeat, type Interpret } from '../../core/followed-file.ts';
import { lineAt } from '../../core/jsonc.ts';
import { KEPT } from '../../core/settings.ts';
import { normalChord } from '../protocol/chord.ts';

/** Says what is wrong with an action's name, if anything. */
export type CheckAction = (action: string) => string | undefined;

/** After Cmd, or after Ctrl+Shift where there is no Cmd. Shells and agents have a use for neither. */
const APPLICATION_KEYS = {
  k: 'palette.open',
  t: 'tab.new',
  r: 'tab.rename',
  d: 'block.split',
  e: 'block.split-down',
  w: 'block.close',
  ']': 'block.next',
  '[': 'block.prev',
  enter: 'block.zoom',
  f: 'find.open',
  up: 'terminal.prompt-prev',
  down: 'terminal.prompt-next',
  b: 'view.toggle:files',
  g: 'view.toggle:goals',
  ',': 'view.toggle:settings',
  o: 'file.open',
  l: 'page.open',
  j: 'signal.jump',
  i: 'agents.list',
  p: 'view.toggle:review',
  y: 'menu.open',
  q: 'window.quit',
};

const TAB_KEYS = Object.fromEntries([...'123456789'].map((digit) => [digit, `tab.go:${digit}`]));

const each = (prefix: string, keys: Record<string, string>) =>
  Object.fromEntries(Object.entries(keys).map(([key, action]) => [`${prefix}+${key}`, action]));

export function defaultKeys(platform: string): Record<string, string> {
  const isMac = platform === 'darwin';
  return {
    ...each(isMac ? 'cmd' : 'ctrl+shift', APPLICATION_KEYS),
    ...each(isMac ? 'cmd' : 'ctrl', { '=': 'font.larger', '-': 'font.smaller', 0: 'font.reset' }),
    // On a Mac the system itself copies and pastes.
    ...(!isMac && { 'ctrl+shift+c': 'terminal.copy', 'ctrl+shift+v': 'terminal.paste', 'cmd+k': 'palette.open' }),
    ...each(isMac ? 'cmd' : 'ctrl+alt', TAB_KEYS),
    // Cmd+A selects all.
    [isMac ? 'shift+cmd+a' : 'ctrl+shift+a']: 'approval.focus',
    'ctrl+tab': 'tab.next',
    'ctrl+shift+tab': 'tab.prev',
    'ctrl+f6': 'window.focus-tabs',
  };
}

/** The keys of a file that are this chord, in whatever case and order. */
export function spellingsOf(chord: string, root: Record<string, unknown>): string[] {
  const normal = normalChord(chord);
  return normal ? Object.keys(root).filter((given) => normalChord(given) === normal) : [];
}

/** `keys.json`: an action for each chord, or null to give a default chord back to the programs. */
export function readKeys(checkAction: CheckAction): Interpret<Record<string, string>> {
  return (root, problems, previous, source) => {
    const keys = defaultKeys(process.platform);
    for (const [given, action] of Object.entries(root).filter(([name]) => name !== '$schema')) {
      const chord = normalChord(given);
      const problem =
        action === null ? undefined : typeof action === 'string' ? checkAction(action) : 'must be an action or null.';
      if (!chord) problems.push(`${given}: is no chord. Write a key after any of ctrl+, alt+, shift+ and cmd+.`);
      else if (problem) problems.push(`${given}: ${problem} ${KEPT}`);
      const value = problem && chord ? (previous?.[chord] ?? keys[chord]) : action;
      const [first = given] = chord ? spellingsOf(chord, root) : [];
      if (first !== given) {
        const text = source?.text ?? '';
        const lines = [first, given].map((name) => lineAt(text, text.lastIndexOf(JSON.stringify(name))));
        problems.push(describeRepeat({ path: [given], lines, values: [root[first], action] }));
      }
      if (chord && typeof value === 'string') keys[chord] = value;
      else if (chord) delete keys[chord];
    }
    return keys;
  };
}
