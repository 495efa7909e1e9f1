import { posix } from 'node:path';

/** A PNG's name in quotes, unless it is where a picture is written. */
const PNG_NAME = /(?<!outFile["']?\s*[:=]\s*f?)(["'`])([^"'`\n]*\.png)\1/gi;

/**
 * The pictures that a Script compares the screen with, as paths and globs. `texts` are its source, its helpers' and its
 * inputs. A name may be joined to a folder or built from parts, so it also stands for every file that it could mean.
 */
export function baselinesIn(texts: readonly string[], cwd: string): string[] {
  if (!texts.some((text) => text.includes('expectScreenshot'))) return [];
  const names = texts.flatMap((text) => [...text.matchAll(PNG_NAME)]);
  return names.flatMap(({ 2: name = '', index, input }) => {
    const isSuffix = /\+\s*$/.test(input.slice(Math.max(0, index - 10), index));
    const pattern = `${isSuffix ? '*' : ''}${name.replace(/\$?\{[^}]*\}|%s/g, '*')}`;
    // That would be every picture of the project. The ones that a run uses are judged when it has run.
    if (/^[*/]*\.png$/i.test(pattern)) return [];
    const isNamedInFull =
      !pattern.includes('*') && /baseline["']?\s*[:=]\s*$/.test(input.slice(Math.max(0, index - 20), index));
    return posix.resolve(
      cwd,
      isNamedInFull || posix.isAbsolute(pattern) ? pattern : `**/${pattern.replace(/^(\.+\/)+/, '')}`,
    );
  });
}
