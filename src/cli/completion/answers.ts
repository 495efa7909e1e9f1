import type { Candidate, Completions } from './completions.ts';
import type { Quote, Word } from './line.ts';
import { pathsAfter } from './paths.ts';

/** The lines that a shell's script reads. `extras` are what that script passes after the line. */
type Answer = (offer: Completions, word: Word, extras: readonly string[]) => string[];

const MAX_DESCRIPTION_LENGTH = 80;

/** Bash's COMP_TYPE when it only lists the matches. */
const LISTING = String('?'.charCodeAt(0));

/** The candidates that go on from the word, each with the `rest` that it adds. One that could drive the terminal is left out. */
function matches({ candidates = [], paths, lead = '' }: Completions, word: Word): (Candidate & { rest: string })[] {
  const typed = word.text.slice(lead.length);
  const all = paths ? pathsAfter(typed, paths) : candidates;
  return all
    .filter(
      ({ text }, at) =>
        text.startsWith(typed) &&
        !/\p{Cc}/u.test(text) &&
        (paths || all.findIndex((other) => other.text === text) === at),
    )
    .map((candidate) => ({ ...candidate, rest: candidate.text.slice(typed.length) }));
}

/** The first sentence, on one line. */
function brief(description = ''): string {
  const [sentence = ''] = description.replace(/\p{Cc}/gu, ' ').split(/\.(?: |$)/);
  return sentence.length > MAX_DESCRIPTION_LENGTH ? `${sentence.slice(0, MAX_DESCRIPTION_LENGTH - 3)}...` : sentence;
}

function escapeForBash(text: string, quote: Quote): string {
  if (quote === "'") return text.replaceAll("'", "'\\''");
  // Inside double quotes, nothing else keeps history expansion off an exclamation mark.
  if (quote === '"') return text.replace(/[$`"\\]/g, '\\$&').replaceAll('!', '"\\!"');
  return text.replace(/[^\w@%+=:,./\u0080-\uffff-]/g, '\\$&');
}

/**
 * Bash puts a match in as it is, in place of the `tail`: the word since its last colon, equals sign or open quote. Its
 * own ways to quote a match and to leave out the space need bash 4, so both are done here.
 */
const bash: Answer = (offer, word, [tail = '', type]) => {
  const kept = word.quote === "'" ? tail : tail.replace(/(?<!\\)((?:\\\\)*)\\$/, '$1');
  return matches(offer, word).map(({ text, rest, isPartial }, _, all) => {
    if (type === LISTING && all.length > 1) return offer.paths ? text.replace(/^.*\/(?=.)/, '') : text;
    const match = kept + escapeForBash(rest, word.quote);
    // Readline closes an open quote, unless the match ends with one.
    if (word.quote) return match.endsWith(word.quote) ? match + word.quote : match;
    return isPartial ? match : `${match} `;
  });
};

/** Zsh lists paths itself. The first two lines say which kind, and what comes before them in the word. */
const zsh: Answer = (offer, word) => {
  const rows = (offer.paths ? [] : matches(offer, word)).map(({ text, description, isPartial }) => {
    const fields = [text, brief(description)].filter(Boolean).map((field) => field.replace(/[\\:]/g, '\\$&'));
    return `${isPartial ? 'partial' : 'whole'} ${fields.join(':')}`;
  });
  return [offer.paths ?? 'words', offer.lead ?? '', ...rows];
};

const fish: Answer = (offer, word) =>
  matches(offer, word).map(({ rest, description }) => `${word.text}${rest}\t${brief(description)}`);

export const ANSWERS = { bash, zsh, fish };
