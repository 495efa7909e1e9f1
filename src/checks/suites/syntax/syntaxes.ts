/** Blocks that a word opens and another closes, as in Ruby and the shell. */
export interface KeywordBlocks {
  /** Opens a block at once. */
  opens: RegExp;
  /** Opens a block where its line ends. */
  heads?: RegExp;
  closes: RegExp;
  /** The token before a word that makes it a keyword, other than at the start of a line. */
  after: RegExp;
}

/** Enough of a language's grammar to find its statements. Patterns for tokens are sticky. */
export interface Syntax {
  comment: RegExp;
  /** A comment that the compiler or the runner obeys. */
  directive?: RegExp;
  string: RegExp;
  word: RegExp;
  /** A here-document's start. Its first group is the word that ends it. */
  heredoc?: RegExp;
  regexLiterals?: true;
  templates?: true;
  /** Single and double quotes mean the same. */
  eitherQuote?: true;
  ends: 'line' | 'semicolon' | 'indent';
  /** The token before a `{` that holds a list and not statements. For `touching`, there is no space before it. */
  listAfter: RegExp | 'touching';
  /** A line that ends with such a token, or is followed by a line that starts with one, goes on. */
  continues?: { after: RegExp; before: RegExp };
  /** A statement that goes on after its block. */
  unfinished?: RegExp;
  keywordBlocks?: KeywordBlocks;
  /** Words are told apart by the spaces between them. */
  spaced?: true;
}

const SLASHES = /\/\/.*|\/\*[\s\S]*?\*\//y;
const HASH = /#.*/y;
const QUOTED = /"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/y;
const WORD = /\d\w*(?:\.\d\w*)?|[\p{L}_$][\p{L}\p{N}_$]*/uy;
const OPERATOR = /^(?:[,.=+\-*/%&|^?:<]|[=!<>+\-*/%&|?:]+=|=>|->|&&|\|\||\?[?.]|<<)$/;

export const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'));
const either = (...patterns: RegExp[]) => new RegExp(anyOf(...patterns), 'y');

export const JAVASCRIPT: Syntax = {
  comment: either(SLASHES, /#!.*/),
  directive: /@(?:jest|vitest)-environment/,
  string: QUOTED,
  word: WORD,
  regexLiterals: true,
  templates: true,
  eitherQuote: true,
  ends: 'line',
  listAfter: /^(?:[=,:?<|&]|\|\||&&|\?\?|\.\.\.|return|import|export|default|const|let|var|type|with|as)$/,
  continues: {
    after: anyOf(OPERATOR, /^(?:else|new|extends)$/),
    before: anyOf(OPERATOR, /^(?:[([>]|else|catch|finally)$/),
  },
};

export const PYTHON: Syntax = {
  comment: HASH,
  string: new RegExp(
    `[rbfuRBFU]{0,2}(?:"""(?:[^\\\\]|\\\\[^])*?"""|'''(?:[^\\\\]|\\\\[^])*?'''|${QUOTED.source})`,
    'y',
  ),
  word: WORD,
  eitherQuote: true,
  ends: 'indent',
  listAfter: /^/,
};

export const GO: Syntax = {
  // An example's expected output is the whole comment that begins with `Output:`.
  comment: either(/\/\/ *(?:Unordered o|O)utput:.*(?:\n[ \t]*\/\/.*)*/, SLASHES),
  directive: /^\/\/(?:go:(?:build|embed|linkname|debug)| *\+build| *(?:Unordered o|O)utput:)/,
  string: either(QUOTED, /`[^`]*`/),
  word: WORD,
  ends: 'line',
  listAfter: 'touching',
  continues: { after: OPERATOR, before: /^$/ },
};

export const RUST: Syntax = {
  comment: SLASHES,
  string: /b?r(#*)"[\s\S]*?"\1|b?"(?:[^"\\]|\\[\s\S])*"|b?'(?:[^'\\]|\\[^'\n]+|\\')'/y,
  word: WORD,
  ends: 'semicolon',
  listAfter: /^::$/,
};

export const JAVA: Syntax = {
  comment: SLASHES,
  string: either(/"""[\s\S]*?"""/, QUOTED),
  word: WORD,
  ends: 'semicolon',
  listAfter: /^[=\]]$/,
  unfinished: /^(?:do|typedef)\b|\bstruct(?: \w+)?\{\}$/,
};

/** Also Scala and Groovy. */
export const KOTLIN: Syntax = {
  ...JAVA,
  word: new RegExp(`\`[^\`\\n]+\`|${WORD.source}`, 'uy'),
  ends: 'line',
  listAfter: /^\.$/,
  continues: {
    after: /^(?:[,.=+\-/%:]|[=!<>+-]=|&&|\|\|)$/,
    before: /^(?:[.?:]|\?\.|&&|\|\||else|catch|finally)$/,
  },
};

export const C: Syntax = {
  ...JAVA,
  comment: either(SLASHES, /#(?:.*\\\n)*.*/),
  directive: /^#/,
  string: QUOTED,
};

export const RUBY: Syntax = {
  comment: either(HASH, /(?<=^|\n)=begin[\s\S]*?\n=end/, /(?<=\n)__END__\n[\s\S]*/),
  directive: /^__END__/,
  string: /"(?:#\{[^}\n]*\}|[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\[\s\S])*'|%[qQr](?:\([^)]*\)|\[[^\]]*\]|\{[^}]*\})/y,
  word: /\d\w*(?:\.\d\w*)?|(?:@@?|\$)?[\p{L}_][\p{L}\p{N}_]*(?:[?!](?!=))?/uy,
  heredoc: /<<[~-]?['"]?([A-Z_]+)['"]?/y,
  regexLiterals: true,
  eitherQuote: true,
  ends: 'line',
  listAfter: /^(?:[=,:]|=>|<<|return)$/,
  continues: { after: /^(?:[,.=+\-*/]|[=!<>+\-|]+=|=>|&&|\|\||<<|and|or)$/, before: /^[.&]$/ },
  keywordBlocks: {
    opens: /^(?:do|begin)$/,
    heads: /^(?:def|class|module|if|unless|while|until|for|case)$/,
    closes: /^end$/,
    after: /^(?:[;=({,]|\|\|=?|&&|<<|private)$/,
  },
};

export const SHELL: Syntax = {
  comment: HASH,
  // The first line can hold `-e`.
  directive: /^#!/,
  string: /(?!)/y,
  word: /(?:\$\{[^}]*\}|\\.|'[^']*'|"(?:\$\([^)]*\)|[^"\\]|\\[\s\S])*"|`[^`]*`|[^\s;|&<>(){}'"\\`])+/y,
  heredoc: /<<(?!<)-? *['"\\]?([A-Za-z_]\w*)['"]?/y,
  ends: 'line',
  listAfter: /(?!)/,
  continues: { after: /^(?:&&|\|\|?)$/, before: /^$/ },
  keywordBlocks: {
    opens: /^(?:if|do|case)$/,
    closes: /^(?:fi|done|esac)$/,
    after: /^(?:[;({|!]|&&|\|\||then|else|do)$/,
  },
  spaced: true,
};
