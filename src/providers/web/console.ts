import type { Protocol } from 'devtools-protocol';
import { type CaptureLog, MAX_LOG_TEXT_LENGTH } from '../../apps/model/capture-log.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpSession } from '../../browser/cdp.ts';
import type { ProblemTally } from '../problem-tally.ts';

const LEVELS = new Map(Object.entries({ warning: 'warn', assert: 'error', verbose: 'debug' }));

/** The browser's own line for a request that failed, which is counted as that. */
const FAILED_REQUEST = /^Failed to load resource/;

/** How many of the latest rejections a page may still handle late. */
const MAX_REVOCABLE = 100;

type Place = { url?: string; lineNumber?: number } | undefined;

export interface LogItem {
  level: string;
  /** `console`, `exception` for an uncaught one, or the part of the browser that spoke. */
  source: string;
  text: string;
  url?: string;
  line?: number;
}

/** Records what a page logs and throws, and what the browser says about it. */
export function followConsole(session: CdpSession, log: CaptureLog<LogItem>, errors: ProblemTally): void {
  const revocable = new Map<number, () => void>();
  const add = (level: string, source: string, text: string, at: Place) =>
    log.add({
      level: LEVELS.get(level) ?? (['error', 'info', 'debug'].includes(level) ? level : 'log'),
      source,
      text: shorten(text, MAX_LOG_TEXT_LENGTH),
      url: at?.url ? shorten(at.url, 500) : undefined,
      line: at?.lineNumber === undefined ? undefined : at.lineNumber + 1,
    });
  session.on('Runtime.consoleAPICalled', ({ type, args, stackTrace }) => {
    const text = format(args);
    add(type, 'console', text, stackTrace?.callFrames[0]);
    if (type === 'error') errors.add(headline(text));
    if (type === 'assert') errors.add(headline(`Assertion failed: ${text}`));
  });
  session.on('Runtime.exceptionThrown', ({ exceptionDetails }) => {
    const text = describeException(exceptionDetails);
    add('error', 'exception', text, exceptionDetails);
    const whole = exceptionDetails.exception && /^Uncaught( \(in promise\))?/.exec(exceptionDetails.text)?.[0];
    const withdraw = errors.add(headline(whole ? `${whole} ${text}` : text) + placeOf(exceptionDetails));
    revocable.set(exceptionDetails.exceptionId, withdraw);
    const [oldest = 0] = revocable.keys();
    if (revocable.size > MAX_REVOCABLE) revocable.delete(oldest);
  });
  session.on('Runtime.exceptionRevoked', ({ exceptionId }) => revocable.get(exceptionId)?.());
  session.on('Log.entryAdded', ({ entry }) => {
    if (entry.source === 'worker') return;
    add(entry.level, entry.source, entry.text, entry);
    if (entry.level === 'error' && !FAILED_REQUEST.test(entry.text)) errors.add(headline(entry.text));
  });
  session.tell('Log.enable');
  session.tell('Runtime.enable');
}

/** A message without its stack, which the log has. */
const headline = (text: string) => shorten(text, MAX_LOG_TEXT_LENGTH).replace(/\n +at .*/g, '');

function placeOf({ url, lineNumber, stackTrace }: Protocol.Runtime.ExceptionDetails): string {
  const file = /([^/]+)$/.exec((url ?? stackTrace?.callFrames[0]?.url ?? '').replace(/[?#].*/, ''))?.[1];
  return file ? ` (${shorten(file, 60)}:${lineNumber + 1})` : '';
}

export function describeException({ exception, text }: Protocol.Runtime.ExceptionDetails): string {
  return exception ? show(exception) : text;
}

function format([first, ...rest]: Protocol.Runtime.RemoteObject[]): string {
  if (!first) return '';
  const fill = (directive: string) => {
    const argument = rest.shift();
    return !argument ? directive : directive === '%c' ? '' : show(argument);
  };
  const start = first.type === 'string' ? show(first).replace(/%[sdifoOc]/g, fill) : show(first);
  return [start, ...rest.map(show)].join(' ');
}

function show({ value, description, preview, subtype, type }: Protocol.Runtime.RemoteObject): string {
  if (!preview || (subtype && subtype !== 'array')) return description ?? (type === 'undefined' ? type : String(value));
  const entries = preview.properties.map((property) => {
    const shown = property.type === 'string' ? JSON.stringify(property.value) : property.value;
    return subtype === 'array' ? shown : `${property.name}: ${shown}`;
  });
  const body = [...entries, ...(preview.overflow ? ['…'] : [])].join(', ');
  return subtype === 'array' ? `[${body}]` : `{${body}}`;
}
