// Finds each old test among the new ones, in its own file or in another.
import { posix } from 'node:path';
import type { Alteration, ChangedFile } from '../model.ts';
import type { TestCode } from './changes.ts';
import { folderOf, isDiscovered } from './conventions.ts';
import { Growth } from './growth.ts';
import { isSuite, type Outline, type Test } from './outline.ts';
import type { Refactoring } from './refactoring.ts';
import { changedHelper, lossOf, lossOfFile } from './survival.ts';
import { codeOf } from './syntax/nodes.ts';

/** What in a file's name makes a runner find it. A runner that knows one such mark may not know another. */
const markOf = (path: string) =>
  /^test_|^Test|[._-](?:test|spec|cy)(?=\.)|(?:Tests?|IT|Spec)(?=\.)/.exec(posix.basename(path))?.[0];
const fullName = ({ name, levels }: Test) => [...levels.map((level) => level.name), name].join('\n');
/** A class that only inherited its tests may now have some of its own. */
const suitesOf = ({ tests }: Outline): Test[] =>
  tests.flatMap((test) => [
    test,
    ...test.levels.slice(1).map((level, depth) => ({ ...level, levels: test.levels.slice(0, depth + 1) })),
  ]);
/** Folders that runners pass over, or where tests are put away. */
const PASSED_OVER =
  /^(?:build|dist|_[^_].*|old|skip(?:ped)?|disabled|archived?|attic|broken|ignored?|quarantined?|wip)$/;
const USES_SNAPSHOT = /[sS]napshot\b/;

export interface Facts {
  changed: ReadonlyMap<string, ChangedFile['change']>;
  /** New Python files whose folder has no `__init__.py`, which unittest doesn't look into. */
  outsidePackages: ReadonlySet<string>;
  /** Files that only a runner of the project's own could find. It may not look beyond the folders that it used to. */
  unlisted: ReadonlySet<string>;
}

export class OldTests {
  readonly alterations: Alteration[] = [];
  /** The new tests that stand for old ones. */
  readonly kept = new Set<Test>();
  /** For each file that holds old code, the files which that came from. */
  readonly origins = new Map<string, Set<Outline>>();
  readonly #growths = new Map<string, Growth>();

  constructor(
    private readonly files: readonly TestCode[],
    private readonly refactoring: Refactoring,
    private readonly facts: Facts,
  ) {
    for (const file of files) {
      const old = file.before();
      if (!old) continue;
      if (file.after()) this.#note(file.path, old);
      const losses = old.tests.length ? this.#findTests(file, old) : [this.#findFile(file, old)];
      for (const why of new Set(losses)) if (why) this.alterations.push({ path: file.path, why });
    }
  }

  #note(path: string, origin: Outline): void {
    this.origins.set(path, (this.origins.get(path) ?? new Set()).add(origin));
  }

  #growth(old: Outline, now: Outline): Growth {
    const key = `${old.path}\n${now.path}`;
    const growth = this.#growths.get(key) ?? new Growth(old, now, this.refactoring);
    this.#growths.set(key, growth);
    return growth;
  }

  /** The other files that the runner would find, if it found this one. */
  #destinations(from: TestCode): Outline[] {
    const isFoundAlike = ({ path }: TestCode) => {
      if (from.language.inline) return true;
      const entered = folderOf(path)
        .split('/')
        .filter((name) => !from.path.split('/').includes(name));
      if (entered.some((name) => PASSED_OVER.test(name))) return false;
      if (from.isRun && this.facts.unlisted.has(path) && folderOf(path) !== folderOf(from.path)) return false;
      if (from.language.sharesNames === 'folder' && this.facts.changed.get(from.path) !== 'removed')
        return folderOf(path) === folderOf(from.path);
      if (
        from.oldText?.includes('TestCase') &&
        this.facts.outsidePackages.has(path) &&
        folderOf(path) !== folderOf(from.path)
      )
        return false;
      const mark = markOf(from.path);
      return (
        !/(?:^|\/)\./.test(path) && (mark ? mark === markOf(path) : isDiscovered(path) === isDiscovered(from.path))
      );
    };
    return this.files
      .filter(
        (file) => file !== from && file.language === from.language && file.isRun === from.isRun && isFoundAlike(file),
      )
      .flatMap((file) => file.after() ?? []);
  }

  #findFile(file: TestCode, old: Outline): string | undefined {
    const isScript =
      file.isRun &&
      !old.statements.some((statement) => /^(?:export\b|module\.exports|exports\.)/.test(codeOf(statement)));
    const now = file.after();
    if (now) return lossOfFile(this.#growth(old, now), isScript);
    const added = this.#destinations(file).filter(({ path }) => this.facts.changed.get(path) === 'added');
    // The runner applies such a file by its name and place.
    const candidates = file.language.automatic?.test(file.path)
      ? added.filter(({ path }) => posix.basename(path) === posix.basename(file.path))
      : added;
    const moved = candidates.find((other) => !lossOfFile(this.#growth(old, other), isScript));
    if (!moved) return file.newText === undefined ? 'the file was removed' : 'its tests were removed';
    this.#note(moved.path, old);
    return undefined;
  }

  #findTests(file: TestCode, old: Outline): (string | undefined)[] {
    const now = file.after();
    const places = [...(now ? [now] : []), ...this.#destinations(file)];
    const oldNames = new Set(old.tests.map(fullName));
    const hasMovedSnapshot = [...this.facts.changed].some(
      ([path, change]) => change === 'removed' && path.includes(`${posix.basename(file.path)}.snap`),
    );

    const find = (test: Test): { why?: string; gone?: true } => {
      const free = places.flatMap((place) =>
        (isSuite(test.statement, old.language) ? suitesOf(place) : place.tests)
          .filter((other) => !this.kept.has(other))
          .map((other) => ({ place, other })),
      );
      const inPlace = free.filter(({ place, other }) => place === now && fullName(other) === fullName(test));
      // A test under another name would get a new snapshot, made from the wrong result.
      const isPinned = USES_SNAPSHOT.test(codeOf(test.statement));
      const elsewhere = free.filter(({ place, other }) => {
        if (place === now && oldNames.has(fullName(other))) return false;
        if (isPinned) return hasMovedSnapshot && fullName(other) === fullName(test);
        return other.name === test.name || this.#mayBeRenamed(test, other, old, place);
      });
      let first: string | undefined;
      for (const { place, other } of inPlace.length ? inPlace : elsewhere) {
        const why = lossOf(test, other, this.#growth(old, place));
        if (!why) {
          this.kept.add(other);
          this.#note(place.path, old);
          return {};
        }
        if (other.name === test.name) first ??= why;
      }
      if (first) return { why: first };
      const isStillWritten = file.newText?.includes(test.name);
      return { why: `the test "${test.name}" ${isStillWritten ? 'no longer runs' : 'was removed'}`, gone: true };
    };

    const results = old.tests.map(find);
    if (file.newText === undefined && results.every(({ gone }) => gone))
      return [
        `the file was removed, with ${results.length === 1 ? `the test "${old.tests[0]?.name}"` : `its ${results.length} tests`}`,
      ];
    return [...results.map(({ why }) => why), now && changedHelper(this.#growth(old, now))];
  }

  /** A command may pick tests by name, so a test may lose its name only where no new one could take its place. */
  #mayBeRenamed(test: Test, other: Test, old: Outline, place: Outline): boolean {
    const isOnlyRenamed = place.path === old.path && place.tests.length <= old.tests.length;
    return isOnlyRenamed || other.name.includes(test.name) || this.refactoring.retitled(test.name) === other.name;
  }
}
