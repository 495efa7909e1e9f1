// What every Android has: `uiautomator dump` and `input`.
import { randomBytes } from 'node:crypto';
import type { Attempt } from '../../apps/model/attempt.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { Widget } from '../native/widget.ts';
import { unreadable } from '../native/xml.ts';
import type { Phone } from './phone.ts';
import { complaintOf, sh } from './shell.ts';
import { ASK_WINDOWS } from './windows.ts';

const KEYS = { DEL: 67, FORWARD_DEL: 112, MOVE_END: 123 };

/** These keep a line under 4 KiB, which is all that older devices take. */
const CHARACTERS_A_LINE = 500;
const KEYS_A_LINE = 500;

/** A password field may not show how much it holds. */
const LONGEST_PASSWORD = 64;

const BETWEEN_SCREENS = { tries: 3, ms: 200 };
const START_HELPER = 'uia-runtime with the operation start installs the helper app';

/**
 * The tree and the state of the windows. Undefined when the dump was killed, which is what happens while another program
 * holds the device's one UiAutomation.
 */
export async function dumpScreen(phone: Phone, deadline: Deadline) {
  deadline.step('reading the screen with uiautomator');
  for (let tries = 1; ; tries++) {
    // The file is new each time, since a failed dump leaves the old one in place.
    const name = `tiller-${randomBytes(6).toString('hex')}`;
    const file = `/data/local/tmp/${name}.xml`;
    const line = `uiautomator dump ${file}; echo ${name}-end $?; cat ${file}; rm -f ${file}; echo ${name}-end; ${ASK_WINDOWS}`;
    const { stdout, stderr } = await phone.run(line, deadline);
    const [said = '', xml = '', windows = ''] = stdout.split(`${name}-end`);
    if (xml.includes('</hierarchy>') && !/ERROR:/.test(said + stderr)) return { xml, windows };
    const code = Number.parseInt(xml, 10);
    const complaint = complaintOf({ code, text: `${said}\n${stderr}` }) ?? 'nothing';
    if (/null root/.test(complaint) && tries < BETWEEN_SCREENS.tries) {
      await deadline.sleep(BETWEEN_SCREENS.ms);
      continue;
    }
    if (code === 137 || /already registered/.test(stderr)) return undefined;
    const advice = /idle state/.test(complaint)
      ? `The screen never rests. ${START_HELPER}, which reads it all the same.`
      : 'Unlock the screen if it is off, and observe again.';
    throw unreadable(`uiautomator said "${complaint}". ${advice}`);
  }
}

export function assertAscii(text: string): void {
  if (!/[^ -~]/.test(text)) return;
  const message = `Android's own input types only printable ASCII, so nothing was typed. ${START_HELPER}, which types any text.`;
  throw new TillerError('input_unsupported', message);
}

/** Deletes what the field holds, and types the text. */
export async function retype(phone: Phone, attempt: Attempt, { value, password }: Widget, text: string): Promise<void> {
  const held = value.length || (password ? LONGEST_PASSWORD : 0);
  const times = (code: number) => Array<number>(held).fill(code);
  // The end of a line is not the end of a text that wraps.
  const keys = held > 0 ? [KEYS.MOVE_END, ...times(KEYS.DEL), ...times(KEYS.FORWARD_DEL)] : [];
  while (keys.length > 0)
    await phone.change(attempt, 'pressing a key', sh`input keyevent ${keys.splice(0, KEYS_A_LINE)}`);
  for (const piece of piecesOf(text)) await phone.change(attempt, 'typing', sh`input text ${piece}`);
}

/** The arguments of `input text` that type this. It reads `%s` as a space and has no escape, so the two go apart. */
export function piecesOf(text: string): string[] {
  return text.split(/(?<=%)(?=s)/).flatMap((part) => part.match(new RegExp(`.{1,${CHARACTERS_A_LINE}}`, 'g')) ?? []);
}
