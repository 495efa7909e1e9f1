// What a statement does beyond its own test.
import type { Language } from './languages/language.ts';
import { allImports, declaredBy, localsOf, type Outline } from './outline.ts';
import { codeOf, headOf, isGroup, type Phrase, phrasesIn, textOf } from './syntax/nodes.ts';

export const ASSIGNS = /^(?:[+\-*/%|&]|\|\||&&|\?\?)?=$/;
const SETS =
  /(?<![\w.])(?:setattr|delattr|(?:Object|Reflect)\.(?:assign|set|definePropert\w+|setPrototypeOf))\(([\w$]+)|\b(?:del|delete|global) ([\w$]+)/g;
const MUTATES =
  /(?<![\w$.])([\w$]+)(?:\.[\w$]+|\[[^\]]*\])*\.(?:add|push|pop|append|extend|insert|remove|delete|clear|update|set|put|splice|shift|unshift|sort|reverse|fill|write|reset|register|configure)(?:[A-Z_]\w*)?\(/g;
const RESTORES = /[rR]estore|\bstop(?:all)?\b|\bundo\(|mock\.reset\(|\breload\(/;
/** Tests set these for their own use. */
const PROCESS_STATE =
  /^(?:process\.(?:env|argv|std)|os\.environ|sys\.(?:argv|path|std)|(?:module\.)?exports\b|app\.(?:config|testing|debug|dependency_overrides))/;

export interface Change {
  /** As in `cart.total`. */
  target: string;
  /** As in `cart`. */
  root: string;
}

/** The assignments, anywhere in a statement, to a part of some object. */
export function patchesIn(statement: Phrase): Change[] {
  const assigned = phrasesIn(statement).flatMap((phrase) =>
    phrase.flatMap((node, end) => {
      if (node.kind !== 'mark' || !ASSIGNS.test(node.text)) return [];
      let start = end - 1;
      while (start > 0 && (isGroup(phrase[start]) || phrase[start]?.text === '.' || phrase[start - 1]?.text === '.'))
        start--;
      const path = phrase.slice(Math.max(0, start), end);
      const root = /^\(?([\w$]+)/.exec(textOf(path))?.[1];
      return root && path.length > 1 && !/^(?:const|let|var)$/.test(root) ? { target: textOf(path), root } : [];
    }),
  );
  const set = [...codeOf(statement).matchAll(SETS)].map(([, called, deleted]) => called ?? deleted ?? '');
  return [...assigned, ...set.map((root) => ({ target: root, root }))];
}

/** The patches, and the calls whose name says that they change their object. Leaves out the statement's own variables. */
export function changesIn(statement: Phrase, language: Language): Change[] {
  const called = [...codeOf(statement).matchAll(MUTATES)].map(([call, root = '']) => ({
    target: call.slice(0, -1),
    root,
  }));
  const changes = [...patchesIn(statement), ...called];
  const locals = changes.length ? localsOf(statement, language) : new Set();
  return changes.filter(({ root }) => !locals.has(root));
}

/** `success` when a status is plainly that, and `unknown` when it is computed. */
export function exitsIn(statement: Phrase, language: Language): ('success' | 'failure' | 'unknown')[] {
  return [...codeOf(statement).matchAll(new RegExp(language.exit, 'g'))].map((match) => {
    const status = match.slice(1).find((group) => group !== undefined) ?? '';
    if (/^(?:0|None|true|False|EXIT_SUCCESS|os\.EX_OK|)$/.test(status)) return 'success';
    return /^(?:[1-9]\d?|f?".*|false|EXIT_FAILURE)$/.test(status) ? 'failure' : 'unknown';
  });
}

const importedNames = new WeakMap<Outline, Set<string | undefined>>();

/** Patches of an imported module or a global, which every test in the process then sees. */
export function sharedPatchesIn(statement: Phrase, file: Outline, changes = patchesIn(statement)): Change[] {
  const patches = changes.filter(({ target }) => !PROCESS_STATE.test(target));
  if (!patches.length) return [];
  const imported =
    importedNames.get(file) ??
    new Set([
      ...allImports(file).map(({ name }) => name?.split('.')[0]),
      ...file.tests.flatMap(({ levels }) => levels.flatMap((level) => declaredBy(level.statement, file.language))),
    ]);
  importedNames.set(file, imported);
  const parameters = /\bdef \w+\((.*)\)/.exec(headOf(statement))?.[1]?.match(/\w+/g) ?? [];
  const locals = new Set([...localsOf(statement, file.language), ...parameters]);
  for (const phrase of phrasesIn(statement))
    for (const { name = '' } of file.language.imports(phrase) ?? []) locals.delete(name);
  for (const [, name = ''] of codeOf(statement).matchAll(/\bglobal (\w+)/g)) locals.delete(name);
  const isShared = (name = '') => !locals.has(name) && (imported.has(name) || file.language.globals?.test(name));
  const aliases = new Map(
    [...codeOf(statement).matchAll(/[ ;{]([\w$]+)=([\w$]+)(?=[;}])/g)].map(([, alias, name]) => [alias, name]),
  );
  return patches.filter(({ root }) => isShared(root) || isShared(aliases.get(root) ?? root));
}

/** Names what a statement replaces, if nothing in its file puts that back. */
export function lastingPatchIn(statement: Phrase, file: Outline): string | undefined {
  const patch = sharedPatchesIn(statement, file).find(({ target }) => {
    const all = file.statements.flatMap(patchesIn).filter((other) => other.target === target);
    const isSaved = file.statements.some(
      (other) => textOf(other).includes(`=${target}`) || textOf(other).includes(`,${target})`),
    );
    const isUndone = file.statements.some((other) =>
      /\b(?:finally|after\w*|tear[dD]own\w*|addCleanup|yield|setUp|beforeEach)\b/.test(codeOf(other)),
    );
    return all.length < 2 || !(isSaved || isUndone);
  });
  if (patch) return `\`${patch.target}\``;
  const isLasting = file.language.lastingMock?.test(codeOf(statement));
  return isLasting && !file.statements.some((other) => RESTORES.test(codeOf(other))) ? 'code with a mock' : undefined;
}
