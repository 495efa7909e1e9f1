import { area, type Bounds } from '../../apps/model/geometry.ts';
import type { ForegroundApp } from '../native/widget.ts';

export const SYSTEM_UI = 'com.android.systemui';
export const WINDOW_MANAGER = 'android-window-manager';

/**
 * Asks which window has the focus, and where the keyboard is. The whole dumps are 100 KB, so the device sifts them. The
 * input method is asked only where the windows don't tell, as before Android 11.
 */
export const ASK_WINDOWS = [
  "w=$(dumpsys window | grep -E 'MANAGER POLICY STATE|Display: mDisplayId|mTopFocusedDisplayId|mCurrentFocus|mFocusedApp|type=ime|ITYPE_IME')",
  'echo "$w"',
  `case $w in *'type=ime frame='*|*'type=ITYPE_IME frame='*) ;; *) dumpsys input_method | grep mInputShown ;; esac`,
].join('; ');

export const ASK_ACTIVITIES = "dumpsys activity activities | grep -E 'ResumedActivity|mFocusedActivity'";

export interface WindowState {
  front: ForegroundApp | undefined;
  keyboardUp: boolean;
  keyboard: Bounds | undefined;
}

/** These take the focus while the app under them stays the focused one. */
const SYSTEM_WINDOWS: [title: RegExp, app: string][] = [
  [/^(NotificationShade|StatusBar|Keyguard)/, SYSTEM_UI],
  [/^Application (Not Responding|Error)/, 'android'],
];

const COMPONENT = String.raw`([\w.]+)/([\w.$]+)`;

/** Reads what `dumpsys window`, `input_method` and `activity activities` say, in the words of Android 7 to 16. */
export function parseWindows(dump: string): WindowState {
  // Before this heading, a dump replays the state at the last "not responding".
  const text = dump.slice(Math.max(0, dump.lastIndexOf('MANAGER POLICY STATE')));
  const displays = new Map<string, { focus?: string; app?: string }>();
  let display = '0';
  for (const line of text.split('\n')) {
    display = /Display: mDisplayId=(\d+)/.exec(line)?.[1] ?? display;
    const [, name, value] = /^\s*(mCurrentFocus|mFocusedApp)=(.*)/.exec(line) ?? [];
    if (name) displays.set(display, { ...displays.get(display), [name === 'mCurrentFocus' ? 'focus' : 'app']: value });
  }
  const all = [...displays.values()];
  const top = displays.get([...text.matchAll(/mTopFocusedDisplayId=(\d+)/g)].at(-1)?.[1] ?? '');
  const { focus = '', app = '' } = top ?? all.find((it) => it.focus?.startsWith('Window')) ?? all[0] ?? {};
  const resumed = /(?:ResumedActivity|mFocusedActivity)[:=].*/.exec(text)?.[0] ?? '';
  const [, window = '', title = ''] = /^Window\{(\w+) u\d+ (.*?)\}/.exec(focus) ?? [];
  const [, owner, activity] =
    new RegExp(`^${COMPONENT}`).exec(title) ?? new RegExp(` ${COMPONENT}`).exec(app || resumed) ?? [];
  const system = SYSTEM_WINDOWS.find(([pattern]) => pattern.test(title))?.[1];
  const ownWindow = { activity: activity?.replace(/^\./, `${owner}.`), window: window || `${owner}/${activity}` };
  const shown = system ? { app: system, window } : owner === undefined ? undefined : { app: owner, ...ownWindow };
  const front = shown && { ...shown, source: WINDOW_MANAGER };
  return { front, ...keyboardIn(text) };
}

function keyboardIn(text: string): Omit<WindowState, 'front'> {
  const sources = text.matchAll(
    /type=(?:ime|ITYPE_IME) frame=\[(\d+),(\d+)\]\[(\d+),(\d+)\].*?\bvisible=(true|false)/g,
  );
  const shown = [...sources].map((found) => {
    const [left = 0, top = 0, right = 0, bottom = 0] = found.slice(1, 5).map(Number);
    return found[5] === 'true' ? { left, top, right, bottom } : undefined;
  });
  const keyboard = shown.findLast((bounds) => bounds && area(bounds) > 0);
  // The input method's own flag can stay set after the keyboard has gone, so it counts only where no window says.
  return { keyboard, keyboardUp: shown.length > 0 ? keyboard !== undefined : /\bmInputShown=true/.test(text) };
}
