import { css } from '@codemirror/lang-css';
import { html } from '@codemirror/lang-html';
import { javascript } from '@codemirror/lang-javascript';
import { markdown } from '@codemirror/lang-markdown';
import { python } from '@codemirror/lang-python';
import { yaml } from '@codemirror/lang-yaml';
import { HighlightStyle, StreamLanguage, type StreamParser } from '@codemirror/language';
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

const streamed = (mode: StreamParser<unknown>) => () => StreamLanguage.define(mode);

/** By the extensions of a file's name. */
const LANGUAGES: Record<string, () => Extension> = {
  'js mjs cjs jsx': () => javascript({ jsx: true }),
  'ts mts cts': () => javascript({ typescript: true }),
  tsx: () => javascript({ typescript: true, jsx: true }),
  'css scss': css,
  'html htm vue svelte xml svg': html,
  'md markdown': markdown,
  py: python,
  'yml yaml': yaml,
  'c h': streamed(c),
  'cc cpp hpp': streamed(cpp),
  cs: streamed(csharp),
  dart: streamed(dart),
  java: streamed(java),
  'kt kts': streamed(kotlin),
  go: streamed(go),
  'json jsonc jsonl': streamed(json),
  rb: streamed(ruby),
  rs: streamed(rust),
  'sh bash zsh bashrc zshrc': streamed(shell),
  sql: streamed(standardSQL),
  swift: streamed(swift),
  toml: streamed(toml),
};

export function languageFor(path: string): Extension {
  const extension = path.split('.').at(-1)?.toLowerCase() ?? '';
  return Object.entries(LANGUAGES).find(([known]) => known.split(' ').includes(extension))?.[1]() ?? [];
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
