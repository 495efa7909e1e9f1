// The JSON lines that the four clients print when they run headless. No two use one type for different things.
import { isRecord, parseJson, valueAt } from '../core/json.ts';

/** What one line tells. */
export interface Heard {
  conversation?: string | undefined;
  /** For the person. It ends in a newline, unless more of the same message is to come. */
  shown?: string | undefined;
  isPartial?: boolean;
  /** Why the turn failed. Null when the client has got over an earlier failure. */
  failure?: string | null | undefined;
}

const MAX_ARGUMENT_LENGTH = 160;

/** The arguments that say most about a call. */
const TELLING = ['command', 'file_path', 'filePath', 'path', 'pattern', 'status', 'query'];

function textAt(value: unknown, ...paths: string[]): string | undefined {
  return paths.map((path) => valueAt(value, path)).find((found) => typeof found === 'string');
}

const said = (text: string | undefined) => (text?.trim() ? `${text.trim()}\n` : '');

function called(tool = 'tool', input: unknown): string {
  const argument = (textAt(input, ...TELLING) ?? '').replace(/\s+/g, ' ').slice(0, MAX_ARGUMENT_LENGTH);
  return said(`> ${tool.replace(/^(mcp_+)?tiller_+/, '')} ${argument}`);
}

const listAt = (value: unknown, path: string): unknown[] => [valueAt(value, path) ?? []].flat();

function claudePart(part: unknown): string {
  const isCall = textAt(part, 'type') === 'tool_use';
  return isCall ? called(textAt(part, 'name'), valueAt(part, 'input')) : said(textAt(part, 'text'));
}

function codexItem(item: unknown, hasEnded: boolean): string {
  const type = textAt(item, 'type');
  if (type === 'command_execution' && !hasEnded) return called('shell', item);
  if (type === 'mcp_tool_call' && !hasEnded) return called(textAt(item, 'tool'), valueAt(item, 'arguments'));
  if (type === 'agent_message' && hasEnded) return said(textAt(item, 'text'));
  const changes = type === 'file_change' && hasEnded ? listAt(item, 'changes') : [];
  return changes.map((change) => called('edit', change)).join('');
}

/** Undefined for a line that is no event. */
export function hear(line: string): Heard | undefined {
  const event = parseJson(line);
  if (!isRecord(event) || typeof event.type !== 'string') return undefined;
  const text = (...paths: string[]) => textAt(event, ...paths);
  const why = text('error.data.message', 'error.message', 'error.name', 'message', 'result', 'subtype');
  const heard = { conversation: text('session_id', 'thread_id', 'sessionID') };
  switch (event.type) {
    case 'assistant':
      return { ...heard, shown: listAt(event, 'message.content').map(claudePart).join('') };
    case 'item.started':
    case 'item.completed':
      return { ...heard, shown: codexItem(event.item, event.type === 'item.completed') };
    case 'message':
      return event.role === 'assistant' ? { ...heard, shown: text('content'), isPartial: true } : heard;
    case 'text':
      return { ...heard, shown: said(text('part.text')), failure: null };
    case 'tool_use': {
      const input = event.parameters ?? valueAt(event, 'part.state.input');
      return { ...heard, shown: called(text('tool_name', 'part.tool'), input), failure: null };
    }
    case 'error':
      return { ...heard, shown: said(why), failure: why };
    case 'turn.failed':
      return { ...heard, failure: why };
    case 'turn.completed':
    case 'result':
      return { ...heard, failure: event.is_error === true || event.status === 'error' ? why : null };
    default:
      return heard;
  }
}
