import { createHash } from 'node:crypto';
import type { ConfigEntry } from './entry.ts';

interface WholeFile extends Pick<ConfigEntry, 'at' | 'launcher' | 'words'> {
  text: string;
  /** Makes a line a comment in the file's language. */
  comment(line: string): string;
}

/** Git may have changed the line ends of a file among the user's dotfiles. */
const withNewlines = (text: string) => text.replaceAll('\r\n', '\n');

/**
 * A file that is Tiller's from end to end. Its last line has a hash of the rest, which tells a copy that any release
 * wrote from one that the user wrote or edited, with no record.
 */
export function wholeFile({ text: body, comment, ...entry }: WholeFile): ConfigEntry {
  const seal = (text: string) => {
    const hash = createHash('sha256').update(text).digest('hex').slice(0, 16);
    return `${text}${comment(`tiller setup keeps this file up to date until you edit it. ${hash}`)}\n`;
  };
  const current = seal(`${withNewlines(body).trimEnd()}\n\n`);
  return {
    ...entry,
    isWholeFile: true,
    findIn(saved) {
      const text = withNewlines(saved);
      const isOurs = text === seal(text.slice(0, text.lastIndexOf('\n', text.length - 2) + 1));
      return {
        launchers: isOurs ? [entry.launcher] : [],
        isTaken: !isOurs && text !== '',
        isStale: isOurs && text !== current,
      };
    },
    update: () => current,
    add: () => current,
    remove: () => '',
  };
}
