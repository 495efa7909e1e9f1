import { getNodeValue } from 'jsonc-parser';
import type { JsonObject } from '../../core/json.ts';
import { replaceValue } from '../../core/jsonc-edit.ts';
import { type ConfigEntry, serverState } from './entry.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';

/** The MCP server, in the object `table` of a JSON file. Clients start it with no shell, so its path isn't quoted. */
export function jsonServer(launcher: string, table: string, value: JsonObject): ConfigEntry {
  const find = (text: string) => fieldOf(containerAt(text, [table], 'object'), 'tiller');
  return {
    at: `${table}.tiller`,
    launcher,
    words: 'mcp',
    findIn(text) {
      const server = find(text);
      return serverState(server && getNodeValue(server), launcher);
    },
    update(text) {
      const command = fieldOf(find(text), 'command');
      const node = command?.type === 'array' ? command.children?.[0] : command;
      return node ? replaceValue(text, node, launcher) : text;
    },
    add: (text, edits) => addMember(text, [table], { key: 'tiller', value }, edits),
    remove(text, edits) {
      const server = find(text);
      return server ? removeMember(text, [table], server, edits) : text;
    },
  };
}
