// An app command's result as plain text. Whatever an app may have had a hand in is quoted, messages included.
import { presentJson } from '../../command/present.ts';
import { isRecord, type JsonObject, pick } from '../../core/json.ts';
import { maskKeysIn } from '../../core/redaction/index.ts';
import { shrinkToFit } from '../../core/reply-size.ts';
import { maskObservation, outlineChanges, outlineScreen, quote, Shown } from '../outline/index.ts';
import { SEEN, type SeenScreens } from './fit.ts';

/** A client may cut a failure at 10,000 characters. */
const OUTLINE_BYTES = { done: 8000, failed: 5500 };
const NOTE_BYTES = { done: 16_000, failed: 2000 };
const MESSAGE_LENGTH = 600;
const NAME_LENGTH = 80;

/** Fields that have a line of their own, or that say nothing to a reader of the outline. */
const UNLISTED = new Set(
  [
    'ok error message field command action actionId dispatched ambiguous settled secret stable element steps',
    'target sessionId runtimeEpoch targetId summary changes dialog statusCode receipts notRun selected',
    'warnings problems candidates choices matchCount cover matched observationFailure screenshot openedTabs regions diffPixels',
  ].flatMap((names) => names.split(' ')),
);

/** What is listed of an Intent's reply, which has much else. */
const OF_AN_INTENT =
  'ok error message dispatched ambiguous settled warnings problems candidates openedTabs downloads operationId status revision'.split(
    ' ',
  );

const PROBLEMS = { consoleErrors: 'console error', failedRequests: 'failed request' };

const recordsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isRecord) : []);

/** As JSON, with the outline's quotes. */
function literal(value: unknown): string {
  if (typeof value === 'string') return quote(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(',')}]`;
  if (!isRecord(value)) return JSON.stringify(value ?? null);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([name, field]) => `${literal(name)}:${literal(field)}`).join(',')}}`;
}

function bounded(value: unknown, maxBytes: number): string {
  const whole = literal(value);
  if (Buffer.byteLength(whole) <= maxBytes) return whole;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const start = shrinkToFit(maxBytes, maxBytes, (length) => quote(text, length));
  return `${start} (cut from ${text.length} characters)`;
}

function nodeLine({ role, text, label, nodeRef, row }: JsonObject): string {
  const name = label ?? text;
  const kind = /^[a-z-]+$/i.test(String(role)) ? role : quote(String(role), NAME_LENGTH);
  const where = row && `in ${quote(String(row), NAME_LENGTH)}`;
  return [kind, name && quote(String(name), NAME_LENGTH), nodeRef && `[${nodeRef}]`, where].filter(Boolean).join(' ');
}

const explained = (code: unknown, message: unknown) => `${code} ${quote(String(message), MESSAGE_LENGTH)}`;

function failureLines(failure: JsonObject, subject: string): string[] {
  const { error, message, dispatched, ambiguous, candidates, choices, cover } = failure;
  const verdict = ambiguous
    ? 'outcome unknown, so look before you repeat it'
    : dispatched
      ? 'sent, but failed'
      : 'refused';
  return [
    `${subject}${verdict}: ${explained(error, message)}`,
    ...recordsIn(candidates).map((node) => `  candidate ${nodeLine(node)}`),
    ...(isRecord(cover) && cover.nodeRef ? [`  cover ${nodeLine(cover)}`] : []),
    ...recordsIn(choices).map(({ target, url }) => `  choice ${target} ${quote(String(url))}`),
  ];
}

function problemLines(problems: unknown): string[] {
  return Object.entries(PROBLEMS).flatMap(([kind, name]) => {
    const list = isRecord(problems) && problems[kind];
    if (!isRecord(list) || !Array.isArray(list.first)) return [];
    const quoted = list.first.map((text) => quote(String(text), MESSAGE_LENGTH));
    return `${list.count} ${name}${list.count === 1 ? '' : 's'}: ${quoted.join(', ')}`;
  });
}

function pictureLines(picture: JsonObject): string[] {
  const { width, height, path, parts, note } = picture;
  const files = Array.isArray(parts) ? parts.filter(isRecord) : [{ path }];
  return [
    `screenshot ${width}x${height} ${files.map((file) => quote(String(file.path), MESSAGE_LENGTH)).join(' ')}`,
    ...(note ? [`  ${quote(String(note), MESSAGE_LENGTH)}`] : []),
  ];
}

const warningLine = ({ code, message }: JsonObject) => `warning ${explained(code, message)}`;

/**
 * What one action has to tell besides the screen. A field that is new here is listed by its name. `isAwaited` says that a
 * wait came after it, which is all that an unsettled action asks for.
 */
function noteLines(receipt: JsonObject, valueBytes: number, isAwaited: boolean): string[] {
  const { warnings, problems, settled, openedTabs, observationFailure: unread, screenshot } = receipt;
  const saysUnsettled = recordsIn(warnings).some(({ code }) => code === 'not_settled');
  // The changes show the menu that a press opened.
  const told = recordsIn(warnings).filter(
    ({ code }) => code !== 'press_only' && !(isAwaited && code === 'not_settled'),
  );
  const others = Object.entries(receipt).filter(([name, value]) => value !== undefined && !UNLISTED.has(name));
  return [
    ...others.map(([name, value]) => `${name}: ${bounded(value, valueBytes)}`),
    ...(Array.isArray(openedTabs) ? openedTabs : []).map((tab) => `opened ${tab} (pass it as target to go there)`),
    ...(settled === false && !saysUnsettled && !isAwaited ? ['not settled: the app was still busy'] : []),
    ...told.map(warningLine),
    ...problemLines(problems),
    ...(isRecord(unread) ? [`the screen could not be read: ${explained(unread.error, unread.message)}`] : []),
    ...(isRecord(screenshot) ? pictureLines(screenshot) : []),
  ];
}

/** Keeps as many lines as fit. A long one that doesn't leaves room for the short ones after it. */
function fitted(lines: string[], maxBytes: number): string[] {
  let left = maxBytes;
  const kept = lines.filter((line) => {
    const bytes = Buffer.byteLength(line) + 1;
    if (bytes <= left) left -= bytes;
    else return false;
    return true;
  });
  return kept.length < lines.length ? [...kept, `(${lines.length - kept.length} more lines did not fit)`] : kept;
}

/** How each action went. Those of a longer list are numbered from 1. */
function receiptLines(result: JsonObject, isAction: boolean, maxBytes: number): string[] {
  const receipts = 'receipts' in result ? recordsIn(result.receipts) : [result];
  const count = receipts.length + Number(result.notRun ?? 0);
  const subjectOf = (index: number) => (count > 1 ? `#${index + 1} ${receipts[index]?.action} ` : '');
  // The values of a list share half of the room.
  const valueBytes = maxBytes / 2 / Math.max(1, receipts.filter((receipt) => 'result' in receipt).length);
  const lastWait = receipts.findLastIndex(({ action, ok }) => action === 'wait' && ok !== false);
  const notes = receipts.flatMap((receipt, index) =>
    noteLines(receipt, valueBytes, index < lastWait).map((line) => `${subjectOf(index)}${line}`),
  );
  const last = receipts.at(-1) ?? result;
  if (last.ok !== false) return [...(isAction ? ['ok'] : []), ...fitted(notes, maxBytes)];
  const range = (from: number, to: number) => (from === to ? `#${from}` : `#${from} to #${to}`);
  return [
    ...(receipts.length > 1 ? [`${range(1, receipts.length - 1)} done`] : []),
    ...failureLines(last, subjectOf(receipts.length - 1)),
    ...(count > receipts.length ? [`${range(receipts.length + 1, count)} not run`] : []),
    ...fitted(notes, maxBytes),
  ];
}

/** What belongs to a whole list, and to none of its actions. */
const listLines = ({ screenshot, warnings }: JsonObject) => [
  ...recordsIn(warnings).map(warningLine),
  ...(isRecord(screenshot) ? pictureLines(screenshot) : []),
];

type Result = JsonObject & { [SEEN]?: SeenScreens };

/** Keys are masked before a text is quoted or cut to its changed lines, since that hides what they are known by. */
export function withKeysMasked({ [SEEN]: seen, summary, ...result }: Result): Result {
  if (!seen) return maskKeysIn({ ...result, summary });
  const { observations, ...rest } = seen;
  return { ...maskKeysIn(result), [SEEN]: { ...maskKeysIn(rest), observations: observations.map(maskObservation) } };
}

/** `shown` is what the reader was last given of that screen. A result that has no screen and no action stays JSON. */
export function textOf(data: Result, shown = new Shown()): string {
  const { observations = [], asChanges = false, typed } = data[SEEN] ?? {};
  const latest = observations.at(-1);
  if (!latest && data.ok !== false && !('dispatched' in data)) return presentJson(data).text;
  const result = data.command === 'intent' ? pick(data, OF_AN_INTENT) : data;
  const outcome = result.ok === false ? 'failed' : 'done';
  const room = OUTLINE_BYTES[outcome];
  const lines = [
    ...receiptLines(result, asChanges || !latest, NOTE_BYTES[outcome]),
    ...('receipts' in result ? listLines(result) : []),
    ...observations.flatMap(({ problems }) => problemLines(problems)),
    ...(latest
      ? [asChanges ? outlineChanges(observations, room, shown, typed) : outlineScreen(latest, room, shown)]
      : []),
  ];
  return `${lines.join('\n').trimEnd()}\n`;
}
