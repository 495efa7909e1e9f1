// Which statements may be put into or beside an old test. Anything that isn't known to be harmless is refused.
import { ASSIGNS, changesIn, exitsIn, lastingPatchIn, sharedPatchesIn } from './effects.ts';
import { declaredBy, isDefinition, isSuite, isTest, type Outline } from './outline.ts';
import type { Position } from './position.ts';
import { allowsInShell } from './shell.ts';
import { blocksOf, codeOf, headOf, namesIn, type Phrase, phrasesIn, shapeOf, textOf, wordsIn } from './syntax/nodes.ts';
import { isAssertion } from './tables.ts';

const COMPOUND = /^(?:if|for|with|unless)\b|^\{\}$|\.(?:forEach\(\)|each\w*\{\})$/;
const RUNS_ITSELF =
  /^if __name__=="__main__":\{(?:sys\.exit\(|raise SystemExit\()?(?:(?:unittest|pytest)\.)?main\([^;]*\}$/;
/** A helper, or a test for a runner that calls each export. Such a runner may give some names a meaning. */
const EXPORTED_FUNCTION =
  /^(?:module\.)?exports\.(?!skip|only|before|after|set[uU]p|tear[dD]own)([\w$]+)=(?:async ?)?(?:function\b|(?:\(\)|[\w$]+)=>)/;
const ALIAS = /=[\w$.]+(?:\[[^\]]*\][\w$.]*)*$/;
const calleeOf = (statement: Phrase) => /^(?:await )?([\w$.]+)\(\)$/.exec(shapeOf(statement))?.[1];

export class Additions {
  readonly oldNames = new Set<string>();
  /** The new file's declarations of names that the old one didn't use. */
  readonly #fresh = new Map<string, Phrase>();

  constructor(
    private readonly old: Outline,
    private readonly now: Outline,
  ) {
    for (const statement of old.statements) namesIn(statement, this.oldNames);
    const levels = new Set(now.tests.flatMap((test) => test.levels));
    for (const statement of [...now.statements, ...[...levels].flatMap((level) => level.statements)])
      for (const name of declaredBy(statement, now.language))
        if (!this.oldNames.has(name)) this.#fresh.set(name, statement);
  }

  /** A statement, with the new functions that it may call. */
  #expand(statement: Phrase): Phrase[] {
    const reached = new Set([statement]);
    for (const phrase of reached) for (const name of namesIn(phrase)) reached.add(this.#fresh.get(name) ?? statement);
    return [...reached];
  }

  #endsOrSkips(statement: Phrase): boolean {
    const { language } = this.now;
    return this.#expand(statement).some(
      (phrase) =>
        language.skip.test(codeOf(phrase)) || exitsIn(phrase, language).some((status) => status !== 'failure'),
    );
  }

  /** Whether running a phrase leaves alone all that the old code can see. */
  isQuiet(statement: Phrase, names: ReadonlySet<string> = this.oldNames): boolean {
    const { language } = this.now;
    const isOld = ({ root, target }: { root: string; target: string }) =>
      names.has(/^(?:self|cls|this)$/.test(root) ? (target.split(/\W/)[1] ?? root) : root);
    return this.#expand(statement).every(
      (phrase) =>
        exitsIn(phrase, language).every((status) => status === 'failure') &&
        !language.mock?.test(codeOf(phrase)) &&
        !sharedPatchesIn(phrase, this.now).length &&
        !changesIn(phrase, language).some(isOld),
    );
  }

  allows(statement: Phrase, position: Position): boolean {
    const { language } = this.now;
    const { names, earlier, later, isBody } = position;
    if (language.steers?.test(headOf(statement))) return false;
    if (language.name === 'shell') return allowsInShell(statement, position, this.old);
    if (RUNS_ITSELF.test(textOf(statement)) && !later.some((old) => language.mainGuard?.test(headOf(old)))) return true;
    const exported = EXPORTED_FUNCTION.exec(shapeOf(statement))?.[1];
    const isNewExport = exported && !this.old.statements.some((old) => wordsIn(old).includes(exported));
    if (isNewExport || isTest(statement, language) || isSuite(statement, language)) {
      const isShared = (name: string) =>
        earlier.some((old) => declaredBy(old, language).includes(name)) && later.some((old) => namesIn(old).has(name));
      const takesName = declaredBy(statement, language).some((name) => names.has(name));
      return (
        !takesName && !this.#leaks(statement) && !changesIn(statement, language).some(({ root }) => isShared(root))
      );
    }

    const imported = language.imports(statement)?.map(({ name }) => name);
    if (imported) return imported.every((name) => (name ? !names.has(name) : !language.bareImportsAct));
    const declared = declaredBy(statement, language);
    const isHook = language.hook?.test(headOf(statement));
    // JavaScript hoists a function or a `var`, so even one at the end takes its name.
    if (isDefinition(statement, language) && !isHook)
      return !declared.some((name) => names.has(name)) && !this.#leaks(statement);
    if (this.#endsOrSkips(statement)) return false;
    if (
      statement[0]?.text === 'var' &&
      language.name === 'javascript' &&
      declared.some((name) => names.has(name) && !this.#isFree(name, statement, position))
    )
      return false;
    if (isBody && later.every((old) => language.inert.test(codeOf(old)))) return !this.#leaks(statement);
    if (!this.isQuiet(statement, names)) return false;
    if (declared.length && !isHook)
      return declared.every((name) => !names.has(name) || this.#isFree(name, statement, position));
    return this.#onlyChecks(statement, position);
  }

  #leaks(statement: Phrase): boolean {
    return (
      exitsIn(statement, this.now.language).some((status) => status !== 'failure') ||
      lastingPatchIn(statement, this.now) !== undefined
    );
  }

  /** Whether an old variable of this block may be used again here, because its value is never read. */
  #isFree(name: string, statement: Phrase, { earlier, later, isBody }: Position): boolean {
    const sets = (old: Phrase) => declaredBy(old, this.old.language).includes(name);
    const next = later.find((old) => namesIn(old).has(name));
    const isCaptured = [...earlier, ...later].some(
      (old) => isDefinition(old, this.old.language) && namesIn(old).has(name),
    );
    if (!isBody || isCaptured || !earlier.some(sets) || isDefinition(statement, this.now.language)) return false;
    return (
      !next || (sets(next) && !namesIn(next.slice(next.findIndex(({ text }) => text.endsWith('=')) + 1)).has(name))
    );
  }

  /** For a quiet statement that declares nothing: whether it only asserts, prints, or works on what is new. */
  #onlyChecks(statement: Phrase, position: Position): boolean {
    const { language } = this.now;
    const { names, earlier, later, added } = position;
    const isNew = (name: string) =>
      !names.has(name) &&
      [this.#fresh.get(name), ...added].some(
        (phrase) => phrase && declaredBy(phrase, language).includes(name) && !ALIAS.test(codeOf(phrase)),
      );
    const rebinds = [
      ...headOf(statement).matchAll(/(?:\bfor|\bas|,) ?(\w+)(?= in\b|,\w+ in\b|:\{\})|\((\w+):?=(?![=>])/g),
    ];
    if (
      language.name === 'python' &&
      /^(?:for|with|if)\b/.test(headOf(statement)) &&
      rebinds.some(([, a, b]) => names.has(a ?? b ?? ''))
    )
      return false;

    const assigns = statement.some(({ kind, text }) => kind === 'mark' && ASSIGNS.test(text));
    if (
      !assigns &&
      (isAssertion(statement, language) ||
        (language.inert.test(codeOf(statement)) && !/^(?:return|Ok)\b/.test(codeOf(statement))))
    )
      return true;
    if (COMPOUND.test(shapeOf(statement)) || language.hook?.test(headOf(statement))) {
      const inner = this.#innerStatements(statement);
      return (
        inner?.every((phrase) => this.allows(phrase, { ...position, isBody: false, added: [...added, ...inner] })) ??
        false
      );
    }
    const [, member, root] = /^(?:await )?(?:(?:self|cls|this)\.([\w$]+)|([\w$]+))/.exec(codeOf(statement)) ?? [];
    if (member ? !this.oldNames.has(member) : isNew(root ?? '')) return true;
    // As in `failures++` under a new condition.
    if (/^(?:fail|err)\w*(?:\+\+|\+=1|=1|=[tT]rue)$/i.test(codeOf(statement))) return true;

    // One more call of a script's own kind: `run(test_new)`, or `same(total(items), 3)`.
    const callee = calleeOf(statement);
    if (!callee) return false;
    const asserts = this.old.statements.some(
      (old) =>
        declaredBy(old, language).includes(callee) &&
        phrasesIn(old).some((phrase) => isAssertion(phrase, language) || /^(?:fail|err)/i.test(codeOf(phrase))),
    );
    const isUsual = language.name === 'c' || [...earlier, ...later].some((old) => calleeOf(old) === callee);
    // As in `rmSync(scratch)`.
    const tidiesUp = /^(?:fs\.|os\.|shutil\.)?(?:rm|unlink|remove|mkdir)/.test(callee);
    return asserts || ((isUsual || tidiesUp) && [...namesIn(statement)].some(isNew));
  }

  /** What a compound statement or a hook runs. Undefined where that isn't in braces, as in `if (x) return`. */
  #innerStatements(statement: Phrase): Phrase[] | undefined {
    const blocks = blocksOf(statement);
    if (blocks.length)
      return /\belse (?!if)/.test(shapeOf(statement)) ? undefined : blocks.flatMap(({ items }) => items);
    const callback = statement.at(-1)?.items.at(-1) ?? [];
    const arrow = callback.findIndex(({ text }) => text === '=>');
    if (this.now.language.hook?.test(headOf(statement))) return [callback.slice(arrow + 1)];
    return /^(?:if|for)\(\)[\w$]/.test(shapeOf(statement)) ? [statement.slice(2)] : undefined;
  }
}
