import { splice } from '../../core/jsonc-edit.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { type ConfigEntry, type EditRecord, splitLauncher } from './entry.ts';
import { addMember, containerAt, fieldOf, removeMember } from './json-text.ts';

const ONE_SHELL_WORD = /^(?:'[^']*'|\\.|[\w@+=:,./-])+$/;

const WORDS = 'statusline';
const CHAIN = `${WORDS} --then `;

/** Claude Code has one status line, so the user's own command becomes the argument of ours. */
export function statusLine(launcher: string): ConfigEntry {
  const command = `${shellQuote(launcher)} ${WORDS}`;
  const find = (text: string) => {
    const slot = fieldOf(containerAt(text, [], 'object'), 'statusLine');
    const node = fieldOf(slot, 'command');
    if (node?.type !== 'string') return { slot };
    const [from, to] = [node.offset + 1, node.offset + node.length - 1];
    return { slot, line: { from, to, ...unwrap(spellingsOf(text.slice(from, to)), launcher) } };
  };
  const wrap = (text: string, edits: EditRecord) => {
    const { line } = find(text);
    if (!line) return addMember(text, [], { key: 'statusLine', value: { type: 'command', command } }, edits);
    const { from, to, theirs } = line;
    if (!theirs) return splice(text, from, to, JSON.stringify(command).slice(1, -1));
    const word = shellQuote(textOf(theirs)) === textOf(theirs) ? theirs.join('') : quote(theirs);
    return splice(text, from, to, JSON.stringify(`${command} --then `).slice(1, -1) + word);
  };
  return {
    at: 'statusLine',
    launcher,
    words: WORDS,
    findIn(text) {
      const { slot, line } = find(text);
      const launchers = line?.launchers ?? [];
      const isUsed = line ? textOf(line.theirs ?? []).includes(command) : slot !== undefined;
      return { launchers, isTaken: isUsed && launchers.length === 0 };
    },
    update: (text) => wrap(text, { blanks: {} }),
    add: wrap,
    remove(text, edits) {
      const { slot, line } = find(text);
      if (!slot || !line) return text;
      return line.theirs ? splice(text, line.from, line.to, line.theirs.join('')) : removeMember(text, [], slot, edits);
    },
  };
}

/** The launchers that a line runs, each inside the one before, and the user's own command inside them all. */
function unwrap(spellings: string[], current: string): { launchers: string[]; theirs?: string[] | undefined } {
  const { launcher, rest = '' } = splitLauncher(textOf(spellings), current) ?? {};
  if (launcher && rest === WORDS) return { launchers: [launcher] };
  const word = rest.slice(CHAIN.length);
  if (!launcher || !rest.startsWith(CHAIN) || !ONE_SHELL_WORD.test(word)) return { launchers: [], theirs: spellings };
  const { launchers, theirs } = unwrap(unquote(spellings.slice(-word.length)), current);
  return { launchers: [launcher, ...launchers], theirs };
}

/** Each character of a JSON string as the file spells it. Quoting these keeps the user's escapes with no copy stored. */
function spellingsOf(literal: string): string[] {
  return literal.match(/\\u.{4}|\\?./gs) ?? [];
}

function textOf(spellings: readonly string[]): string {
  return JSON.parse(`"${spellings.join('')}"`);
}

/** What `shellQuote` does, inside a JSON string. */
function quote(spellings: readonly string[]): string {
  const isSpecial = (spelling: string) => /['\\]/.test(textOf([spelling]));
  return `'${spellings.map((spelling) => (isSpecial(spelling) ? `'\\\\${spelling}'` : spelling)).join('')}'`;
}

function unquote(spellings: readonly string[]): string[] {
  let state: 'bare' | 'quoted' | 'escaped' = 'bare';
  const word: string[] = [];
  for (const spelling of spellings) {
    const character = textOf([spelling]);
    if (state === 'bare' && character === '\\') state = 'escaped';
    else if (state !== 'escaped' && character === "'") state = state === 'bare' ? 'quoted' : 'bare';
    else {
      word.push(spelling);
      if (state === 'escaped') state = 'bare';
    }
  }
  return word;
}
