import { replaceValue } from '../../core/jsonc-edit.ts';
import type { ConfigEntry } from './entry.ts';
import { isLauncher } from './former-launcher.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';

/** The MCP server, in the object `table` of a JSON file. Clients start it with no shell, so its path isn't quoted. */
export function jsonServer(launcher: string, table: string, fields: { type?: 'stdio' } = {}): ConfigEntry {
  const find = (text: string) => fieldOf(containerAt(text, [table], 'object'), 'tiller');
  const launcherIn = (text: string) => {
    const server = find(text);
    const node = fieldOf(server, 'command');
    const isOurs =
      fieldOf(server, 'args')?.children?.[0]?.value === 'mcp' && (node?.value === launcher || isLauncher(node?.value));
    return isOurs ? node : undefined;
  };
  return {
    at: `${table}.tiller`,
    launcher,
    words: 'mcp',
    findIn(text) {
      const node = launcherIn(text);
      return { launchers: node ? [node.value] : [], isTaken: !node && find(text) !== undefined };
    },
    update(text) {
      const node = launcherIn(text);
      return node ? replaceValue(text, node, launcher) : text;
    },
    add: (text, edits) =>
      addMember(text, [table], { key: 'tiller', value: { ...fields, command: launcher, args: ['mcp'] } }, edits),
    remove(text, edits) {
      const server = find(text);
      return server ? removeMember(text, [table], server, edits) : text;
    },
  };
}
