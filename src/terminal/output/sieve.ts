import { MASK } from '../../core/redaction/index.ts';
import type { Sieve } from './scan.ts';

/** A fixed row of characters, as a regular expression over UTF-8 bytes, and roughly how rare it is. */
interface Fragment {
  source: string;
  weight: number;
  /** Its bytes, with a NUL for each character that isn't always the same. */
  bytes: string;
}

/** One of these is in every match. */
type Choice = Fragment[];

const TOKEN =
  /(\\(?:c[a-z]|x[\da-f]{2}|u[\da-f]{4}|\d+|k<[^>]*>|.)|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?|.)(?:([*+?]|\{\d+(?:,\d*)?\})\??)?/gisy;

/** What stands for one ASCII character of a known set. */
const ASCII = /^(?:[ -\-/-[\]-~]|\\[ -/:-@[-`{-~dw]|\[(?!\^)(?:[ -[\]-~]|\\[dw.-])+\])$/;

/** A line also ends at U+2028 and U+2029. */
const ANCHORS: Record<string, string> = { '^': '(?<![^\\n\\xa8\\xa9])', $: '(?![^\\n\\xe2])' };

const MOST_REPEATS = 16;
const MOST_CHOICES = 4;

/** `Buffer.indexOf` finds up to 7 bytes with `memchr`, which beats a regular expression if the first is rare. */
const NEEDLE = /(?=([^\0]{4,7}))/g;
const SAMPLE_BYTES = 4096;

/**
 * Rules out text that can't match a pattern, by the fragments that every match must hold. It sees text before keys are
 * masked, so no fragment may match any part of a mask. Then text that matches once it is masked always passes, and the
 * result of a search doesn't depend on the keys. Fragments have no loops, so they can't take long.
 */
export function sieveFor({ source, ignoreCase }: RegExp): Sieve {
  const flags = ignoreCase ? 'i' : '';
  const choices = choicesIn([...source.matchAll(TOKEN)], flags)
    .slice(0, MOST_CHOICES)
    .map((choice) => testOf(choice, flags));
  return (bytes) => {
    const absent = choices.findIndex((isIn) => !isIn(bytes));
    // What one block lacks, the next is likely to lack too.
    if (absent > 0) choices.unshift(...choices.splice(absent, 1));
    return absent === -1;
  };
}

function testOf(choice: Choice, flags: string): Sieve {
  const regex = new RegExp(choice.map(({ source }) => source).join('|'), flags);
  let needles: Buffer[] | undefined;
  return (bytes) => {
    needles ??= choice.map((fragment) => needleOf(fragment, bytes.toString('latin1', 0, SAMPLE_BYTES)));
    return needles.some((needle) => bytes.includes(needle)) && regex.test(bytes.toString('latin1'));
  };
}

/** The piece of a fragment whose first byte is rarest in the sample. Without one it is empty, which any text holds. */
function needleOf({ bytes }: Fragment, sample: string): Buffer {
  const countOf = (piece: string) => sample.split(piece.charAt(0)).length;
  const pieces = [...bytes.matchAll(NEEDLE)].map(([, piece = '']) => ({ piece, count: countOf(piece) }));
  return Buffer.from(pieces.sort((a, b) => a.count - b.count)[0]?.piece ?? '', 'latin1');
}

/** Takes the tokens up to the end of the present group, and leaves its closing one. The rarest choice comes first. */
function choicesIn(tokens: RegExpExecArray[], flags: string): Choice[] {
  const branches = [choicesInBranch(tokens, flags)];
  while (tokens[0]?.[1] === '|' && tokens.shift()) branches.push(choicesInBranch(tokens, flags));
  if (branches.length === 1) return branches.flat();
  return branches.every(([best]) => best) ? [branches.flatMap(([best = []]) => best)] : [];
}

function choicesInBranch(tokens: RegExpExecArray[], flags: string): Choice[] {
  const choices: Choice[] = [];
  let fragment = { source: '', weight: 0, bytes: '' };
  const endFragment = () => {
    if (fragment.weight > 0 && !new RegExp(fragment.source, flags).test(MASK)) choices.push([fragment]);
    fragment = { source: '', weight: 0, bytes: '' };
  };
  const add = (atom: string, count: number) => {
    fragment.source += atom.repeat(count);
    const isSet = /^(?:\[|\\[dw])/.test(atom);
    fragment.weight += count * (isSet ? 0.3 : 1);
    fragment.bytes += (isSet || flags ? '\0' : atom.replace(/^\\/, '')).repeat(count);
  };

  while (tokens[0] && tokens[0][1] !== '|' && tokens[0][1] !== ')') {
    const [, token = '', repeat] = tokens.shift() ?? [];
    const atom = atomOf(token, flags);
    if (token.startsWith('(')) {
      endFragment();
      const inner = choicesIn(tokens, flags);
      if (leastOf(tokens.shift()?.[2]) > 0 && /^\((?:\?:|\?<\w+>)?$/.test(token)) choices.push(...inner);
    } else if (ANCHORS[token]) {
      fragment.source += ANCHORS[token];
    } else if (atom === undefined) {
      endFragment();
    } else {
      const count = Math.min(leastOf(repeat), MOST_REPEATS);
      add(atom, count);
      if (repeat === undefined || repeat === `{${count}}`) continue;
      // The first repeats join what came before, and the last ones what follows.
      endFragment();
      add(atom, count);
    }
  }
  endFragment();
  const weightOf = (choice: Choice) => Math.min(...choice.map(({ weight }) => weight));
  return choices.sort((a, b) => weightOf(b) - weightOf(a));
}

function atomOf(token: string, flags: string): string | undefined {
  if (token === '{' || token === '}') return `\\${token}`;
  if (ASCII.test(token) && !token.startsWith('(')) return new RegExp(token, flags).test('[]*') ? undefined : token;
  const isExact = /^[\xa0-\ud7ff]$/.test(token) && flags === '';
  return isExact ? Buffer.from(token).toString('latin1') : undefined;
}

function leastOf(repeat = '+'): number {
  return repeat === '+' ? 1 : Number.parseInt(repeat.slice(1), 10) || 0;
}
