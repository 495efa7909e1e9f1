import type { Protocol } from 'devtools-protocol';
import { type CaptureLog, MAX_LOG_TEXT_LENGTH } from '../../apps/model/capture-log.ts';
import { shorten } from '../../apps/model/text.ts';
import type { CdpSession } from '../../browser/cdp.ts';

const LEVELS = new Map(Object.entries({ warning: 'warn', assert: 'error', verbose: 'debug' }));

export interface LogItem {
  level: string;
  /** `console`, `exception` for an uncaught one, or the part of the browser that spoke. */
  source: string;
  text: string;
  url?: string;
  line?: number;
}

/** Records what a page logs and throws, and what the browser says about it. */
export function followConsole(session: CdpSession, log: CaptureLog<LogItem>): void {
  const add = (level: string, source: string, text: string, at: { url?: string; lineNumber?: number } | undefined) =>
    log.add({
      level: LEVELS.get(level) ?? (['error', 'info', 'debug'].includes(level) ? level : 'log'),
      source,
      text: shorten(text, MAX_LOG_TEXT_LENGTH),
      url: at?.url ? shorten(at.url, 500) : undefined,
      line: at?.lineNumber === undefined ? undefined : at.lineNumber + 1,
    });
  session.on('Runtime.consoleAPICalled', ({ type, args, stackTrace }) => {
    add(type, 'console', format(args), stackTrace?.callFrames[0]);
  });
  session.on('Runtime.exceptionThrown', ({ exceptionDetails }) => {
    add('error', 'exception', describeException(exceptionDetails), exceptionDetails);
  });
  session.on('Log.entryAdded', ({ entry }) => {
    if (entry.source !== 'worker') add(entry.level, entry.source, entry.text, entry);
  });
  session.tell('Log.enable');
  session.tell('Runtime.enable');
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
