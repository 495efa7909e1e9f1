import { shellQuote } from '../../core/shell-quote.ts';
import { type Entry, splice } from './entry.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';

const ONE_SHELL_WORD = /^(?:'[^']*'|\\.|[\w@+=:,./-])+$/;

/** Claude Code has one status line, so the user's own command becomes the argument of ours. */
export function statusLine(launcher: string): Entry {
  const command = `${shellQuote(launcher)} statusline`;
  const chain = `${command} --then `;
  const find = (text: string) => {
    const slot = fieldOf(containerAt(text, [], 'object'), 'statusLine');
    const node = fieldOf(slot, 'command');
    if (node?.type !== 'string') return { slot };
    const [from, to] = [node.offset + 1, node.offset + node.length - 1];
    return { slot, line: { from, to, runs: String(node.value), spellings: spellingsOf(text.slice(from, to)) } };
  };
  return {
    at: 'statusLine',
    command,
    stateIn(text) {
      const { slot, line } = find(text);
      if (!line) return slot ? 'taken' : 'absent';
      if (!line.runs.includes(command)) return 'absent';
      const isChain = line.runs.startsWith(chain) && ONE_SHELL_WORD.test(line.runs.slice(chain.length));
      return isChain || line.runs === command ? 'present' : 'taken';
    },
    add(text, traces) {
      const { line } = find(text);
      if (!line) return addMember(text, [], { key: 'statusLine', value: { type: 'command', command } }, traces);
      const theirs = shellQuote(line.runs) === line.runs ? line.spellings.join('') : quote(line.spellings);
      return splice(text, line.from, line.to, JSON.stringify(chain).slice(1, -1) + theirs);
    },
    remove(text, traces) {
      const { slot, line } = find(text);
      if (!slot || !line) return text;
      if (line.runs === command) return removeMember(text, [], slot, traces);
      return splice(text, line.from, line.to, unquote(line.spellings.slice(chain.length)));
    },
  };
}

/** Each character of a JSON string as the file spells it. Quoting these keeps the user's escapes with no copy stored. */
function spellingsOf(literal: string): string[] {
  return literal.match(/\\u.{4}|\\?./gs) ?? [];
}

function characterOf(spelling: string): unknown {
  return JSON.parse(`"${spelling}"`);
}

/** What `shellQuote` does, inside a JSON string. */
function quote(spellings: readonly string[]): string {
  const isSpecial = (spelling: string) => characterOf(spelling) === "'" || characterOf(spelling) === '\\';
  return `'${spellings.map((spelling) => (isSpecial(spelling) ? `'\\\\${spelling}'` : spelling)).join('')}'`;
}

function unquote(spellings: readonly string[]): string {
  let state: 'bare' | 'quoted' | 'escaped' = 'bare';
  let word = '';
  for (const spelling of spellings) {
    const character = characterOf(spelling);
    if (state === 'bare' && character === '\\') state = 'escaped';
    else if (state !== 'escaped' && character === "'") state = state === 'bare' ? 'quoted' : 'bare';
    else {
      word += spelling;
      if (state === 'escaped') state = 'bare';
    }
  }
  return word;
}
