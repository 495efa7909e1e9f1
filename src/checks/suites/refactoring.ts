// The renames and moves in the code under test, which its tests must follow.
import { posix } from 'node:path';
import { folderOf, isTestPath, stemOf } from './conventions.ts';
import { changesIn, exitsIn } from './effects.ts';
import type { Binding } from './languages/language.ts';
import { once } from './old-suite.ts';
import { declaredBy, type Outline } from './outline.ts';
import { codeOf, type Node, nodesIn, type Phrase, phrasesIn, unquoted, wordsIn } from './syntax/nodes.ts';
import { holdsAssertion } from './tables.ts';

/** A file of code that changed. It has no outline on a side where it doesn't exist. */
export interface CodeChange {
  path: string;
  before(): Outline | undefined;
  after(): Outline | undefined;
}

/** No rename in the source excuses a change of one of these. */
const TEST_WORD = /^(?:assert|expect|test$|it$|describe$|skip|todo|to[A-Z]|ok$|\w*[eE]qual$|throws|raises|not$)/;

const declaredIn = (file: Outline | undefined) =>
  new Set(
    file?.statements
      .flatMap((statement) => phrasesIn(statement))
      .flatMap((phrase) => declaredBy(phrase, file.language)),
  );
const without = (names: Iterable<string>, others: ReadonlySet<string>) =>
  [...names].filter((name) => !others.has(name));

/** For each word, the tokens around each of its uses. */
function usesIn(files: (Outline | undefined)[]): Map<string, Set<string>> {
  const uses = new Map<string, Set<string>>();
  const note = (word: string, around: string) => uses.set(word, (uses.get(word) ?? new Set()).add(around));
  for (const nodes of files.flatMap((file) => file?.statements.map(nodesIn) ?? [])) {
    for (const [index, { kind, text }] of nodes.entries()) {
      if (kind !== 'word') continue;
      for (const reach of [1, 3, 6])
        note(
          text,
          [nodes[index - 1], ...nodes.slice(index + 1, index + 1 + reach)].map((node) => node?.text).join(' '),
        );
    }
  }
  return uses;
}

/** Whether an import's source or a path can mean this file. */
function names(source: string, path: string): boolean {
  const last = source
    .replace(/\.(?:[cm]?[jt]sx?|py|rb|h|sh)$/, '')
    .split(/[/.:]+/)
    .at(-1);
  return last === stemOf(path) || last === posix.basename(folderOf(path)) || stemOf(path) === 'lib';
}

const absolute = (source: string, from: string) =>
  /^\.\.?(?:\/|$)/.test(source)
    ? posix.join(folderOf(from), source).replace(/(?:\/index)?(?:\.[cm]?[jt]sx?)?$/, '')
    : source;

export class Refactoring {
  readonly #renames = once(() => this.#findRenames());

  constructor(
    private readonly sources: readonly CodeChange[],
    private readonly tests: readonly CodeChange[],
  ) {}

  /** A name that left the source, paired with the new name that the tests use in its places. */
  #findRenames(): Map<string, string> {
    const declared = (side: 'before' | 'after') =>
      new Set(this.sources.flatMap((file) => (file[side]() ? [stemOf(file.path), ...declaredIn(file[side]())] : [])));
    const [before, after] = [declared('before'), declared('after')];
    const oldUses = usesIn(this.tests.map((file) => file.before()));
    const newUses = usesIn(this.tests.map((file) => file.after()));
    const fresh = without(after, before).filter((name) => newUses.has(name) && !TEST_WORD.test(name));
    const renames = new Map<string, string>();
    for (const gone of without(before, after).filter((name) => oldUses.has(name) && !TEST_WORD.test(name))) {
      const likeness = (name: string) =>
        [...(oldUses.get(gone) ?? [])].filter((use) => newUses.get(name)?.has(use)).length;
      const [best] = fresh.toSorted((a, b) => likeness(b) - likeness(a));
      if (best && likeness(best)) renames.set(gone, best);
    }
    return renames;
  }

  /** What the source now calls a name, or a dotted path of names. */
  renamed(name: string): string {
    return name.replace(/[\w$]+/g, (part) => this.#renames().get(part) ?? part);
  }

  /** A test's name, with the new names wherever it has the old ones. */
  retitled(title: string): string {
    return [...this.#renames()].reduce((text, [gone, fresh]) => text.replaceAll(gone, fresh), title);
  }

  /** Whether `member`, or with '' the whole module, has left a file that `from` names for one that `to` names. */
  #moved(from: string, to: string, member: string): boolean {
    const now = this.renamed(member);
    const files = [...this.sources, ...this.tests];
    const hasLeft = (file: CodeChange) =>
      !file.after() || (declaredIn(file.before()).has(member) && !declaredIn(file.after()).has(now));
    const hasArrived = (file: CodeChange) =>
      member ? stemOf(file.path) === now || file.after()?.statements.flatMap(wordsIn).includes(now) : !file.before();
    return files.some(
      (old) =>
        (names(from, old.path) || stemOf(old.path) === member) &&
        old.before() &&
        hasLeft(old) &&
        files.some(
          (file) =>
            file !== old &&
            isTestPath(file.path) === isTestPath(old.path) &&
            (names(to, file.path) || stemOf(file.path) === now) &&
            hasArrived(file),
        ),
    );
  }

  sameImport(old: Binding, from: string, now: Binding, to: string): boolean {
    if (old.member !== now.member && this.renamed(old.member) !== now.member) return false;
    const [was, is] = [absolute(old.source, from), absolute(now.source, to)];
    if (was === 'assert' && is === 'assert/strict') return true;
    return was === is || this.#moved(was, is, old.member) || (old.source === now.source && this.#moved(was, is, ''));
  }

  /** Whether an import loads a new file that only declares things and tests them, as a project's own runner lists it. */
  onlyAddsTests(binding: Binding, { path, language }: Outline): boolean {
    const places = language.name === 'javascript' ? (language.locate?.(binding, path) ?? []) : [];
    const file = this.tests.find((each) => places.includes(each.path) && !each.before())?.after();
    const isQuiet = (statement: Phrase) =>
      (declaredBy(statement, language).length > 0 || holdsAssertion(statement, language)) &&
      changesIn(statement, language).length + exitsIn(statement, language).length === 0 &&
      !language.mock?.test(codeOf(statement));
    return file ? file.imports.every(({ name }) => name) && file.statements.every(isQuiet) : false;
  }

  /** Whether a token of the test file `from` means what one of the file `to` does. */
  sameToken(old: Node, from: string, now: Node, to: string): boolean {
    if (old.kind !== now.kind) return false;
    if (old.text === now.text) return true;
    if (old.kind === 'word') return this.renamed(old.text) === now.text;
    if (old.kind !== 'string') return false;
    const [was, is] = [unquoted(old.text), unquoted(now.text)];
    // The target of a mock, as in `patch('shop.cart.total')`.
    if (/^\w+(?:\.\w+)+$/.test(was) && this.renamed(was) === is) return true;
    if (!/^[\w.@~-]+(?:\/[\w.-]+)+$/.test(was)) return false;
    return (from !== to && absolute(was, from) === absolute(is, to)) || this.#moved(was, is, '');
  }
}
