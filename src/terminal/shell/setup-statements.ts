const PLAIN = String.raw`[^\s;&|<>(){}'"\x60\\#$]`;
const SINGLE_QUOTED = String.raw`'[^'\\]*'`;
const IN_BRACKETS = String.raw`\((?:${PLAIN}|[ $|>]|<(?!<)|${SINGLE_QUOTED}|"[^"\x60\\(){}]*")*\)`;
const EXPANSION = String.raw`\$(?:\{[\w:+=?/.$-]+\}|${IN_BRACKETS}|(?![({']))`;
const DOUBLE_QUOTED = String.raw`"(?:[^"\x60\\$]|${EXPANSION})*"`;
const OPERATOR = String.raw`&>|>(?:&(?=\d))?|<(?!<)|\|(?![ \t]*\n)`;

/** Plain words and closed quotes, which every shell reads alike, and what ends them. */
const SIMPLE_STATEMENT = new RegExp(
  String.raw`(\s*(?:#.*\n\s*)*)(?=[^\s(])` +
    String.raw`((?:${PLAIN}|[ \t]|${SINGLE_QUOTED}|${DOUBLE_QUOTED}|${EXPANSION}|${IN_BRACKETS}|${OPERATOR})+)` +
    String.raw`(&&|;(?![;&|])|\n|$)`,
  'y',
);
const OPENS_BLOCK =
  /(?:^|\|\s*|^time\s+)(?:if|for|foreach|while|until|case|select|repeat|function|begin|switch)\s|\(\s*\)|\[\[(?!.*\]\])/;
const SETS_VARIABLES =
  /^(?:and )?(?:(?:source|\.|export|unset|eval|set|declare|typeset|nvm|conda|mamba|micromamba|pyenv|rbenv|rvm|fnm|sdk|module|workon|deactivate)(?:\s|$)|\w+\+?=)/;
const READS_DOTFILE = /(?:source|\.) .*(?:\.(?:bashrc|zshrc|zshenv|(?:z|bash_)?profile)|config\.fish)["']?(?:\s|$)/;
const MAX_SETUP_LENGTH = 4096;

/**
 * Adds calls after the statements that set a command up: `variables` after one that may set some for the rest, as in
 * `source .env && npm start`, and `dotfile` after one that reads a dotfile again.
 * Only leading simple statements are looked at, so nothing is ever put inside a quote or a here-document.
 */
export function afterSetupStatements(command: string, calls: { variables?: string; dotfile?: string }): string {
  // These would tell of the added call.
  if (/\$\{?(?:_\b|pipestatus)/i.test(command)) return command;
  const head = command.slice(0, MAX_SETUP_LENGTH);
  let result = '';
  let done = 0;
  for (;;) {
    SIMPLE_STATEMENT.lastIndex = done;
    const [whole, lead, statement = '', separator = ''] = SIMPLE_STATEMENT.exec(head) ?? [];
    const isCut = head !== command && SIMPLE_STATEMENT.lastIndex === head.length;
    if (!whole || isCut || OPENS_BLOCK.test(statement)) return result + command.slice(done);
    done += whole.length;
    const wanted = SETS_VARIABLES.test(statement)
      ? [READS_DOTFILE.test(statement) && calls.dotfile, command.slice(done).trim() && calls.variables]
      : [];
    const added = wanted.filter(Boolean).map((call) => `${separator === '&&' ? '&&' : ';'} ${call}`);
    result += `${lead}${statement}${added.join('')}${separator}`;
  }
}

/** The statements of a command that has only simple ones. */
export function simpleStatements(command: string): string[] | undefined {
  const text = command.trimEnd();
  if (text.length > MAX_SETUP_LENGTH) return undefined;
  const statements = [...text.matchAll(new RegExp(SIMPLE_STATEMENT, 'gy'))];
  const isWhole = statements.reduce((length, [whole]) => length + whole.length, 0) === text.length;
  return isWhole ? statements.map(([, , statement = '']) => statement.trim()) : undefined;
}
