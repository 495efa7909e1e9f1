import { css } from '@codemirror/lang-css';
import { html } from '@codemirror/lang-html';
import { javascript } from '@codemirror/lang-javascript';
import { markdown } from '@codemirror/lang-markdown';
import { python } from '@codemirror/lang-python';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, StreamLanguage } from '@codemirror/language';
import { c, cpp, csharp, dart, java, kotlin } from '@codemirror/legacy-modes/mode/clike';
import { go } from '@codemirror/legacy-modes/mode/go';
import { json } from '@codemirror/legacy-modes/mode/javascript';
import { ruby } from '@codemirror/legacy-modes/mode/ruby';
import { rust } from '@codemirror/legacy-modes/mode/rust';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { standardSQL } from '@codemirror/legacy-modes/mode/sql';
import { swift } from '@codemirror/legacy-modes/mode/swift';
import { toml } from '@codemirror/legacy-modes/mode/toml';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';

const STREAMED = {
  'c h': c,
  'cc cpp hpp': cpp,
  cs: csharp,
  dart,
  java,
  'kt kts': kotlin,
  go,
  'json jsonc jsonl': json,
  rb: ruby,
  rs: rust,
  'sh bash zsh bashrc zshrc': shell,
  sql: standardSQL,
  swift,
  toml,
};

/** By the endings of a file's name. */
const LANGUAGES: [endings: string, make: () => Extension][] = [
  ['js mjs cjs jsx', () => javascript({ jsx: true })],
  ['ts mts cts', () => javascript({ typescript: true })],
  ['tsx', () => javascript({ typescript: true, jsx: true })],
  ['css scss', css],
  ['html htm vue svelte xml svg', html],
  ['md markdown', markdown],
  ['py', python],
  ['yml yaml', yaml],
  ...Object.entries(STREAMED).map(([endings, mode]): [string, () => Extension] => [
    endings,
    () => StreamLanguage.define(mode),
  ]),
];

export function languageFor(path: string): Extension {
  const ending = path.split('.').at(-1)?.toLowerCase() ?? '';
  return LANGUAGES.find(([endings]) => endings.split(' ').includes(ending))?.[1]() ?? [];
}

/** Code takes the terminal's colours, so every theme has it covered. */
export const highlighting = HighlightStyle.define([
  { tag: [tags.keyword, tags.modifier, tags.meta], color: 'var(--ansi-5)' },
  { tag: [tags.string, tags.regexp, tags.monospace], color: 'var(--ansi-2)' },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.attributeName], color: 'var(--ansi-3)' },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.link], color: 'var(--ansi-4)' },
  { tag: [tags.typeName, tags.className, tags.tagName, tags.namespace], color: 'var(--ansi-6)' },
  { tag: tags.comment, color: 'var(--muted)' },
  { tag: tags.heading, color: 'var(--ansi-4)', fontWeight: '600' },
  { tag: tags.strong, fontWeight: '600' },
]);
