// Configuration that is code, and code that is loaded before the tests.
import type { Setting } from '../reach/footing.ts';
import type { Config } from '../runners/runner.ts';
import { isText, type Node, nodesIn, type Phrase, phrasesIn, textOf, unquoted } from '../suites/syntax/nodes.ts';
import { parse } from '../suites/syntax/parse.ts';
import { JAVASCRIPT, KOTLIN, PYTHON, RUBY, type Syntax } from '../suites/syntax/syntaxes.ts';

type Rules = Omit<Config, 'files'>;

const SYNTAXES: [RegExp, Syntax][] = [
  [/\.[cm]?[jt]sx?$/, JAVASCRIPT],
  [/\.py$/, PYTHON],
  [/\.(rb|rake)$|\/([Rr]ake|Gem)file$/, RUBY],
  [/\.(gradle|kts|sbt)$/, KOTLIN],
];

/** What is left of a JavaScript configuration that sets nothing. */
const EMPTY_CONFIG =
  /^(import\b.*"(vite|vitest|jest|@playwright)\b[^"]*"|(module\.exports=|export default ?)(defineConfig\()?\{(test:\{\})?\}\)?)$/;

const syntaxOf = (path: string) => SYNTAXES.find(([names]) => names.test(path))?.[1];

export const isCodeFile = (path: string) => syntaxOf(path) !== undefined;

const propertyOf = ([key, colon]: Phrase) => (key && colon?.text === ':' ? unquoted(key.text) : undefined);

export function codeSettings(
  path: string,
  text: string,
  { keys, properties, except, grows, loads, tightens }: Rules,
): Setting[] {
  const syntax = syntaxOf(path);
  if (!syntax) return [{ path, name: '', values: [text] }];
  const settings: Setting[] = [];
  /** Takes out what is free to change, and moves lists that may grow to settings of their own. */
  const pruned = (items: Phrase[], within: string): Phrase[] =>
    items.flatMap((phrase) => {
      const property = syntax === JAVASCRIPT ? propertyOf(phrase) : undefined;
      const name = [within, property].filter(Boolean).join('.');
      const list = phrase.length === 3 && phrase[2]?.text === '[' ? phrase[2].items : undefined;
      if (
        property ? except?.test(name) && !/thresholds|lines/.test(textOf(phrase)) : keys && except?.test(textOf(phrase))
      )
        return [];
      if (property && list && grows?.test(name) && !loads?.test(name)) {
        settings.push({ path, name, values: list.map((item) => unquoted(textOf(item))), grows: true });
        return [];
      }
      return [phrase.map((node): Node => ({ ...node, items: pruned(node.items, name) }))];
    });

  let statements = parse(text, syntax);
  if (properties) {
    const chosen = statements.flatMap((statement) => phrasesIn(statement));
    statements = chosen.filter((phrase) =>
      properties.test(propertyOf(phrase) ?? (phrase.length === 1 ? textOf(phrase) : '')),
    );
  }
  const kept = pruned(statements, '')
    .map(textOf)
    .filter((code) => (keys?.test(code) ?? true) && !EMPTY_CONFIG.test(code));
  for (const code of kept)
    if (tightens?.test(code)) settings.push({ path, name: code, values: [code], tightens: true });
  const rest = kept.filter((code) => !tightens?.test(code));
  return rest.length > 0 ? [...settings, { path, name: '', values: rest }] : settings;
}

/** The texts in the values of the properties that `loads` names. */
export function loadedBy(path: string, text: string, loads: RegExp): string[] {
  if (syntaxOf(path) !== JAVASCRIPT) return [];
  const phrases = parse(text, JAVASCRIPT).flatMap((statement) => phrasesIn(statement));
  const loading = phrases.filter(
    (phrase) => loads.test(propertyOf(phrase) ?? '') || propertyOf(phrase) === 'transform',
  );
  return loading.flatMap((phrase) =>
    nodesIn(phrase)
      .filter(isText)
      .map((node) => unquoted(node.text)),
  );
}

/** The modules that may be files beside this one. */
export function importsOf(path: string, text: string): string[] {
  const pattern = path.endsWith('.py')
    ? /^\s*(?:from|import)\s+\.?([\w.]+)/gm
    : /\b(?:from|import|require)\s*\(?\s*['"](\.[^'"]*)['"]/g;
  return [...text.matchAll(pattern)].map(([, name = '']) => name);
}
