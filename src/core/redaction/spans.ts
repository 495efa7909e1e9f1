/** The marker for a key. The guard refuses to write it into a file, so it must not be common in source code. */
export const MASK = '[key hidden]';

/** The marker for a password in captures and evidence. */
export const REDACTED = '[redacted]';

/** A part of a text, from `start` up to `end`. */
export type Span = readonly [start: number, end: number];

export const spanOf = ({ 0: match, index }: RegExpExecArray): Span => [index, index + match.length];

/** The span of a group with which its match ends. */
export function endSpanOf({ 0: match, index }: RegExpExecArray, group = ''): Span {
  return [index + match.length - group.length, index + match.length];
}

export function replaceSpans(text: string, spans: readonly Span[], marker: string): string {
  let masked = '';
  let from = 0;
  for (const [start, end] of mergeSpans(spans)) {
    masked += text.slice(from, start) + marker;
    from = end;
  }
  return masked + text.slice(from);
}

/** In order, and with those that overlap made one. */
export function mergeSpans(spans: readonly Span[]): Span[] {
  const merged: [number, number][] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}
