import { shellQuote } from '../../core/shell-quote.ts';
import type { Entry } from './entry.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';

/** The MCP server, in the object `table` of a JSON file. Clients start it with no shell, so its path isn't quoted. */
export function jsonServer(launcher: string, table: string, fields: { type?: 'stdio' } = {}): Entry {
  const find = (text: string) => fieldOf(containerAt(text, [table], 'object'), 'tiller');
  return {
    at: `${table}.tiller`,
    command: `${shellQuote(launcher)} mcp`,
    stateIn(text) {
      const server = find(text);
      if (!server) return 'absent';
      const args = fieldOf(server, 'args')?.children?.map(({ value }) => value);
      return fieldOf(server, 'command')?.value === launcher && args?.[0] === 'mcp' ? 'present' : 'taken';
    },
    add: (text, traces) =>
      addMember(text, [table], { key: 'tiller', value: { ...fields, command: launcher, args: ['mcp'] } }, traces),
    remove(text, traces) {
      const server = find(text);
      return server ? removeMember(text, [table], server, traces) : text;
    },
  };
}
