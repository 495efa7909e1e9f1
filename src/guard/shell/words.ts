import type { ParameterExpansionPart, ParsedScript, Word, WordPart } from 'unbash';
import { OWN_PID, UNKNOWN } from '../effects.ts';
import type { ShellScope } from './scope.ts';
import { hasWildcard, matcherOf } from './wildcards.ts';

/** A word that would expand to more than this many is cut short, and ends in an unknown one. */
const MAX_VALUES = 256;

/** Marks where an unquoted expansion is split into words. */
const FIELD_BREAK = '\uE003';

const UNSEEN_TMPDIR = `${UNKNOWN}\uE005`;
const NAME_IN_UNSEEN_TMPDIR = new RegExp(`^${UNSEEN_TMPDIR}(?=/\\w)`);

const SPECIAL_VARIABLES = new Map(
  Object.entries({ '!': OWN_PID, $: OWN_PID, last_pid: OWN_PID, RANDOM: '0', '?': '0' }),
);

/** Runs a substituted command through the analysis, and gives what it would print. */
type Substitute = (script: ParsedScript | undefined, isFile: boolean) => string[];

/** `${name%pattern}` and its like. A doubled operator removes the longest match. */
function trimmed(value: string, operator: string, pattern: string): string {
  const matches = matcherOf(pattern);
  const fromEnd = operator.startsWith('%');
  for (let step = 0; step <= value.length; step++) {
    const length = operator.length === 1 ? step : value.length - step;
    const at = fromEnd ? value.length - length : length;
    const [start, end] = [value.slice(0, at), value.slice(at)];
    if (matches(fromEnd ? end : start)) return fromEnd ? start : end;
  }
  return value;
}

/** Expands words as far as can be known without running anything. Wildcards are left as they are. */
export class Expander {
  constructor(
    private readonly scope: ShellScope,
    private readonly substitute: Substitute,
  ) {}

  /** The arguments that a word becomes. */
  fields(word: Word): string[] {
    const split = (value: string) => (value.includes(FIELD_BREAK) ? value.split(FIELD_BREAK).filter(Boolean) : [value]);
    return this.#expand(word, true).flatMap(split);
  }

  /** The values of a word that isn't split, as in an assignment. */
  values(word: Word): string[] {
    return this.#expand(word, false);
  }

  text(parts: readonly WordPart[]): string {
    return parts.map((part) => this.#part(part, false).join(' ')).join('');
  }

  #expand(word: Word, splits: boolean): string[] {
    const values = word.parts ? this.#join(word.parts, splits) : [word.value];
    // A shell may have TMPDIR where the guard hasn't. Before a name of its own, it is safe to take for /tmp.
    const settled = values.map((value) => value.replace(NAME_IN_UNSEEN_TMPDIR, '/tmp'));
    const homeOf = (_: string, user: string) => (user ? `/home/${user}` : this.scope.home);
    return word.text.startsWith('~') ? settled.map((value) => value.replace(/^~([^/]*)/, homeOf)) : settled;
  }

  #join(parts: readonly WordPart[], splits: boolean): string[] {
    let results = [''];
    for (const part of parts) {
      const values = this.#part(part, splits);
      results = results.flatMap((start) => values.map((value) => start + value));
      if (results.length > MAX_VALUES) results = [...results.slice(0, MAX_VALUES - 1), UNKNOWN];
    }
    return results;
  }

  #part(part: WordPart, splits: boolean): string[] {
    switch (part.type) {
      case 'DoubleQuoted':
      case 'LocaleString':
        return this.#join(part.parts, false);
      case 'SimpleExpansion':
        return this.#nonEmpty(this.#variable(part.text.slice(1)), splits);
      case 'ParameterExpansion':
        return this.#nonEmpty(this.#parameter(part), splits);
      case 'CommandExpansion':
        return this.#nonEmpty(this.substitute(part.script, false), splits);
      case 'ProcessSubstitution':
        return this.substitute(part.script, true);
      case 'ArithmeticExpansion':
        return ['0'];
      case 'BraceExpansion':
        return this.#braces(part.parts ? this.text(part.parts) : part.text.slice(1, -1));
      case 'ExtendedGlob':
        return ['*'];
      default:
        return [part.value];
    }
  }

  /** An empty expansion adds nothing to its word, and doesn't split it. */
  #nonEmpty(values: string[] | undefined, splits: boolean): string[] {
    if (!values) return [UNKNOWN];
    if (values.join('') === '') return [''];
    return splits ? values.map((value) => value.replace(/^$|\s+/g, FIELD_BREAK)) : values;
  }

  #variable(name: string): string[] | undefined {
    if (name === 'TMPDIR') return this.scope.get(name) ?? [UNSEEN_TMPDIR];
    const special = SPECIAL_VARIABLES.get(name);
    return special ? [special] : this.scope.get(name);
  }

  #parameter({ parameter, prefix, operation }: ParameterExpansionPart): string[] | undefined {
    const values = prefix ? undefined : this.#variable(parameter);
    if (!operation) return values;
    if (operation.type === 'Default') {
      const fallback = this.values(operation.operand);
      if (operation.operator.endsWith('?')) return values;
      return operation.operator.endsWith('+') || !values?.join('') || values[0] === UNSEEN_TMPDIR ? fallback : values;
    }
    if (operation.type === 'Remove' && values && !values.some(hasWildcard)) {
      const pattern = this.values(operation.operand).join();
      if (!pattern.includes(UNKNOWN)) return values.map((value) => trimmed(value, operation.operator, pattern));
    }
    // What is left of a path after its suffix is cut, or a part replaced, is still in the same folder.
    const keepsFolder =
      operation.type === 'Replace' || (operation.type === 'Remove' && operation.operator.startsWith('%'));
    return keepsFolder ? values?.map((value) => value.replace(/[^/]*$/, '*')) : undefined;
  }

  #braces(inside: string): string[] {
    const list = inside.replace(/^\{(.*)\}$/s, '$1');
    return list.includes(',') && !list.includes('{') ? list.split(',') : ['*'];
  }
}
