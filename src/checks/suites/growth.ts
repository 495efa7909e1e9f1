// The rule for an old statement: all of its tokens and structure survive, and what it gains can't change its result.
import { Additions } from './additions.ts';
import { bodyOf, isDefinition, isTest, type Outline } from './outline.ts';
import type { Place } from './position.ts';
import type { Refactoring } from './refactoring.ts';
import { headOf, isGroup, isText, type Node, namesIn, type Phrase, shapeOf, textOf } from './syntax/nodes.ts';
import { isAssertion, tablesIn } from './tables.ts';

/** Here a failure is what passes, so another assertion weakens the test. */
const INVERTED =
  /^try\b|\b(?:raises|assertRaises\w*|throws\(|should_panic|xfail|expectedFailure|suppress|failing|fails)\b|\(expected=/;
/** A test of a project's own harness, whose name only sounds like an assertion. */
const OWN_CASE = /^(?:await )?(?:check|verify)\("[^"]*",(?:async ?)?(?:\(\)=>|function\(\))\{\}\)$/;
/** A function of a script that is one of its tests. */
const TEST_FUNCTION = /\b(?:main|test\w*)\(\)/;

const keyOf = (row: Phrase) =>
  /^(?:async )?([\w$]+)\(\)\{\}$/.exec(shapeOf(row))?.[1] ??
  (row[1]?.text === ':' || row[1]?.text === '=>' || row.length === 1 ? row[0]?.text : undefined);

/** A comparison takes a message as its third argument, and Python's `assert` after a comma. */
function hasGainedMessage(old: Phrase, now: Phrase): boolean {
  const last = now.at(-1);
  if (old[0]?.text === 'assert' && isText(last)) return textOf(now) === `${textOf(old)},${last?.text}`;
  const [message, ...more] = now.at(-1)?.items[2] ?? [];
  return (
    /^(?:self\.)?assert\.?\w*[eE]quals?\(\)$/.test(shapeOf(old)) &&
    old.at(-1)?.items.length === 2 &&
    message?.kind === 'string' &&
    more.length === 0 &&
    textOf(now) === `${textOf(old).slice(0, -1)},${message.text})`
  );
}

/** Compares the statements of an old test file with those of the file that now holds them. */
export class Growth {
  readonly additions: Additions;
  /** The latest addition that was refused. */
  refused: Phrase | undefined;
  readonly #tables: Set<Node | undefined>;

  constructor(
    readonly old: Outline,
    readonly now: Outline,
    readonly refactoring: Refactoring,
  ) {
    this.additions = new Additions(old, now);
    this.#tables = tablesIn(old);
  }

  /** `titles` are tokens that may differ. */
  keeps(old: Phrase, now: Phrase, titles: (Node | undefined)[] = [], outer?: Place): boolean {
    if (hasGainedMessage(old, now)) return true;
    if (old.length !== now.length) return false;
    if (textOf(old) === textOf(now)) return true;
    const { language } = this.old;
    const isCase =
      isTest(old, language) ||
      (isDefinition(old, language) && TEST_FUNCTION.test(shapeOf(old)) && !this.old.tests.length);
    const isSealed =
      outer?.sealed ||
      (isAssertion(old, language) && !OWN_CASE.test(headOf(old))) ||
      INVERTED.test(headOf(old)) ||
      (language.name === 'shell' && !isCase);
    const names = outer?.names ?? (isCase ? namesIn(old) : this.additions.oldNames);
    const body = isCase ? bodyOf(old) : undefined;

    const sameNode = (was: Node, is: Node | undefined): boolean => {
      if (!is) return false;
      if (titles.includes(was) && titles.includes(is)) return was.kind === is.kind;
      if (!isGroup(was)) return this.refactoring.sameToken(was, this.old.path, is, this.now.path);
      if (was.kind !== is.kind || was.text !== is.text) return false;
      if (was.kind === 'block')
        return this.keepsBlock(was.items, is.items, {
          names,
          sealed: isSealed,
          isBody: was === body || (isCase && !body),
        });
      if (this.#tables.has(was)) return this.#keepsRows(was.items, is.items, sameItem);
      return (
        was.items.length === is.items.length && was.items.every((item, index) => sameItem(item, is.items[index] ?? []))
      );
    };
    const sameItem = (item: Phrase, is: Phrase) => {
      const was = isCase && is.at(-1)?.kind === 'block' ? this.#withBraces(item) : item;
      return was.length === is.length && was.every((node, index) => sameNode(node, is[index]));
    };
    return sameItem(old, now);
  }

  /** Whether the old statements are all there in order, with only harmless ones among them. */
  keepsBlock(old: Phrase[], now: Phrase[], place: Place): boolean {
    const added: { statement: Phrase; at: number }[] = [];
    let at = 0;
    for (const statement of now) {
      const next = old[at];
      if (next && this.keeps(next, statement, [], place)) at++;
      else added.push({ statement, at });
    }
    if (at < old.length) return false;
    const all = added.map(({ statement }) => statement);
    const refused = added.find(
      ({ statement, at }) =>
        place.sealed ||
        !this.additions.allows(statement, { ...place, earlier: old.slice(0, at), later: old.slice(at), added: all }),
    );
    this.refused = refused?.statement ?? this.refused;
    return !refused;
  }

  /** `() => assert(…)` needs braces before it can gain an assertion. One that returns a promise can't have them. */
  #withBraces(callback: Phrase): Phrase {
    const start = callback.findIndex(({ text }) => text === '=>') + 1;
    const body = callback.slice(start);
    if (
      !start ||
      !isAssertion(body, this.old.language) ||
      /[rR]eject|resolves|Async|then|eventually|poll/.test(textOf(body))
    )
      return callback;
    return [...callback.slice(0, start), { kind: 'block', text: '{', items: [body] }];
  }

  #keepsRows(old: Phrase[], now: Phrase[], same: (was: Phrase, is: Phrase) => boolean): boolean {
    const oldKeys = new Set(old.filter((row) => row.length > 1 || row[0]?.kind === 'word').map(keyOf));
    let at = 0;
    for (const row of now) {
      const next = old[at];
      if (next && same(next, row)) at++;
      // In a map, a second row with one key replaces the first.
      else if ((keyOf(row) && oldKeys.has(keyOf(row))) || !this.additions.isQuiet(row)) return false;
    }
    return at === old.length;
  }
}
