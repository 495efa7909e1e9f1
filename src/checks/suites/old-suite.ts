import type { Tree } from '../model.ts';
import { folderOf, isDiscovered, isGenerated, isTestData, isTestPath, isUnder, languageOf } from './conventions.ts';
import { allImports, type Outline, outlineFile } from './outline.ts';
import { baseOf, matchesGlob, type Scope, type Suite } from './scope.ts';

/** A longer file is compared as text. */
export const MAX_CODE_LENGTH = 1_000_000;

function speaks({ language }: Suite, path: string): boolean {
  return !language || language === languageOf(path)?.name;
}

/** Whether the check runs the tests that this file has, if it has any. */
export function runs(scope: Scope, path: string): boolean {
  const isFound = (suite: Suite) =>
    speaks(suite, path) && (isDiscovered(path) || (languageOf(path)?.inline && !isTestData(path)));
  const isNamed = (suite: Suite) => suite.named && (suite.path === path || (speaks(suite, path) && !isTestData(path)));
  return (
    languageOf(path) !== undefined &&
    scope.some((suite) => matchesGlob(suite.path, path) && (isNamed(suite) || isFound(suite)))
  );
}

/** Whether the runner loads this file for the tests in the scope, though no test imports it. */
export function loadsItself(scope: Scope, path: string): boolean {
  const language = languageOf(path);
  const folder = folderOf(path);
  const isNear = (suite: Suite) =>
    language?.automatic?.test(path)
      ? isUnder(folder, baseOf(suite)) || isUnder(baseOf(suite), folder)
      : language?.sharesNames === 'folder' && isDiscovered(path) && folderOf(suite.path) === folder && suite.named;
  return scope.some((suite) => speaks(suite, path) && isNear(suite));
}

export interface OldFile {
  path: string;
  text: string;
  outline(): Outline;
}

/** Computes a value at its first use. */
export function once<Value>(compute: () => Value): () => Value {
  let known: { value: Value } | undefined;
  return () => {
    known ??= { value: compute() };
    return known.value;
  };
}

/** The tests as they were at the start. Listing and reading them is slow, so nothing is read until it is asked for. */
export class OldSuite {
  readonly #files = new Map<string, Promise<OldFile | undefined>>();

  constructor(
    private readonly scope: Scope,
    private readonly tree: Tree,
  ) {}

  file(path: string): Promise<OldFile | undefined> {
    const read = async () => {
      const language = languageOf(path);
      const text = language && !path.startsWith('../') ? await this.tree.read(path) : undefined;
      if (!language || text === undefined || text.length > MAX_CODE_LENGTH) return undefined;
      return { path, text, outline: once(() => outlineFile(path, language, text)) };
    };
    const file = this.#files.get(path) ?? read();
    this.#files.set(path, file);
    return file;
  }

  async #read(paths: Iterable<string>): Promise<OldFile[]> {
    const files = await Promise.all([...new Set(paths)].map((path) => this.file(path)));
    return files.filter((file) => file !== undefined);
  }

  /** The files that the runner loads. */
  readonly tests = once(async () => {
    const bases = [...new Set(this.scope.map(baseOf))];
    const listed = await Promise.all(bases.filter((base) => !languageOf(base)).map((base) => this.tree.list(base)));
    const above = bases.flatMap((base) =>
      base.split('/').map((_, depth, parts) => [...parts.slice(0, depth), 'conftest.py'].join('/')),
    );
    const paths = [...bases, ...listed.flat(), ...above].filter((path) => !isGenerated(path));
    const files = await this.#read(paths.filter((path) => runs(this.scope, path) || loadsItself(this.scope, path)));
    return files.filter(({ path, text }) => isTestPath(path) || !languageOf(path)?.inline || text.includes('test]'));
  });

  async importedBy(file: OldFile): Promise<OldFile[]> {
    const outline = file.outline();
    return this.#read(allImports(outline).flatMap((binding) => outline.language.locate?.(binding, file.path) ?? []));
  }

  async #reach(follows: (path: string) => boolean): Promise<OldFile[]> {
    const reached = new Set(await this.tests());
    for (let next = [...reached]; next.length; ) {
      const imported = await Promise.all(next.map((file) => this.importedBy(file)));
      next = [...new Set(imported.flat())].filter((file) => !reached.has(file) && follows(file.path));
      for (const file of next) reached.add(file);
    }
    return [...reached];
  }

  /** The tests, and the helpers that they import. */
  readonly testCode = once(() => this.#reach(isTestPath));

  /** All the code that the tests import, directly or not. */
  readonly loaded = once(() => this.#reach(() => true));
}
