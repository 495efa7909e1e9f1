// What may be added to a test script. Any command can be a test there, so this lists what isn't one.

import { declaredBy, isDefinition, isTest, type Outline } from './outline.ts';
import type { Position } from './position.ts';
import { codeOf, nodesIn, type Phrase, phrasesIn, textOf } from './syntax/nodes.ts';

const START = /(?:^|[;{&|]|\b(?:then|else) )/.source;
const STEERS = new RegExp(
  `${START}(?:(?:exit|return)\\b(?! [1-9])|(?:skip|trap|alias|exec|eval|cd|shift|unset|break|continue|source|kill|cp|mv|ln|tee|hash|read)\\b|set (?:\\+|-\\w*n|--)|\\. |sed -i|(?:export )?PATH=)`,
);

const variablesIn = (statement: Phrase) =>
  new Set([...textOf(statement).matchAll(/\$[{(]*([A-Za-z_]\w*)/g)].map(([, name]) => name));
const assignmentsIn = (statement: Phrase) =>
  [...textOf(statement).matchAll(new RegExp(`${START}(?:local |export )?(\\w+)=(\\$\\(\\(\\w+ ?\\+|[^;}]*)`, 'g'))].map(
    ([, name = '', value = '']) => ({ name, value }),
  );

/** Without `set -e`, a script's status is its last command's, unless that command ends the script when it fails. */
function decidesStatus(last: Phrase, file: Outline): boolean {
  const all = file.statements.map(textOf).join(';');
  const stopsAtFailure = /(?:^|;)set -\w*e|^#!\S+ -\w*e|errexit/.test(all) || file.tests.length > 0;
  const called = file.statements.filter(
    (other) =>
      isDefinition(other, file.language) &&
      nodesIn(last).some(({ text }) => declaredBy(other, file.language).includes(text)),
  );
  if ([last, ...called].some((phrase) => /\bexit\b/.test(textOf(phrase))) || file.language.inert.test(textOf(last)))
    return false;
  return !stopsAtFailure || /^!|&&/.test(codeOf(last));
}

export function allowsInShell(statement: Phrase, { earlier, later }: Position, file: Outline): boolean {
  const { language } = file;
  const text = textOf(statement);
  const oldText = file.statements.map(textOf).join(';');
  const last = earlier.at(-1);
  if (isTest(statement, language)) return true;
  if (!later.length && last && decidesStatus(last, file)) return false;
  if (later[0] && /\$\?|PIPESTATUS/.test(textOf(later[0])) && !isDefinition(later[0], language)) return false;

  const isOldWord = (word: string) => oldText.split(/[^\w-]+/).includes(word);
  const functions = phrasesIn(statement).filter((phrase) => isDefinition(phrase, language));
  if (functions.some((phrase) => declaredBy(phrase, language).some(isOldWord))) return false;
  if (STEERS.test(text)) return false;

  const isReadLater = (name: string) => {
    const next = later.find((old) => variablesIn(old).has(name) || declaredBy(old, language).includes(name));
    const inFunction = earlier.some(
      (old) =>
        isDefinition(old, language) &&
        variablesIn(old).has(name) &&
        !assignmentsIn(old).some((set) => set.name === name && !set.value.includes(name)),
    );
    return inFunction || (next !== undefined && variablesIn(next).has(name));
  };
  const countsFailure = ({ name, value }: { name: string; value: string }) =>
    value.startsWith(`$((${name}`) ||
    (value === '1' && new RegExp(`(?:\\|\\||then |else |\\{[^}]*;)${name}=1`).test(oldText));
  if (assignmentsIn(statement).some((set) => isReadLater(set.name) && !countsFailure(set))) return false;

  // A file that the old commands read may be written only where they write it again first.
  return [...text.matchAll(/>+([^\s;&|<>(){}]+)/g)].every(([, target = '']) => {
    const next = later.map(textOf).find((old) => old.includes(target.replace(/["']/g, '')));
    return (
      target === '/dev/null' || (next ? next.includes(`>${target}`) : !later.length || !/expect|golden/.test(target))
    );
  });
}
