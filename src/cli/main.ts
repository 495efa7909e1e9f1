#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Catalogue } from '../command/catalogue.ts';
import { type Options, parseCommandLine } from '../command/command-line.ts';
import { PROGRAM_VARIABLE } from '../core/caller.ts';
import { ConfigFolder } from '../core/config-folder.ts';
import { TillerError, toFailure } from '../core/errors.ts';
import { VERSION } from '../core/version.ts';
import { APP_LINK, app } from './app.ts';
import { COMPLETE, complete } from './completion.ts';
import { CliContext } from './context.ts';
import { driverFor } from './drivers.ts';
import { commandHelp, groupHelp, inCliTerms } from './help.ts';
import { print, tell } from './print.ts';

const catalogue: Catalogue = JSON.parse(readFileSync(join(__dirname, 'catalogue.json'), 'utf8'));

/** Through a link of this name, the program reads that one's variable for the config folder. */
const WINDOW_LINK = 'vobuda';

async function main(words: readonly string[]): Promise<number> {
  const options: Options = {};
  let context: CliContext | undefined;
  try {
    if (words[0] === COMPLETE) return complete(words.slice(1), __dirname, catalogue);
    const { path, entry, args } = parseCommandLine(words, catalogue, options);
    if (options.version || options.help || !entry) {
      print(options.version ? `${VERSION}\n` : entry ? commandHelp(entry, catalogue) : groupHelp(path, catalogue));
      return options.version || options.help || !path ? 0 : 1;
    }
    const config = ConfigFolder.locate(
      options.config ?? (program === WINDOW_LINK ? process.env.VOBUDA_CONFIG : undefined),
      process.env,
    );
    context = new CliContext(__dirname, catalogue, config, options.json === true, program.replace(/\.cjs$/, ''));
    return await driverFor(entry.name)(args, context);
  } catch (error) {
    // A bad word may have stopped the parse before it came to --json.
    reportFailure(error, options.json || (!context && words.includes('--json')));
    return 1;
  } finally {
    context?.mailbox.close();
  }
}

function reportFailure(error: unknown, asJson: boolean): void {
  const failure = toFailure(error);
  if (asJson) {
    print(`${JSON.stringify(failure)}\n`);
    return;
  }
  if (error instanceof TillerError && error.text) print(error.text);
  // This one message names the MCP tools on purpose.
  const message = failure.error === 'mailbox_unwritable' ? failure.message : inCliTerms(failure.message, catalogue);
  tell(`${message} (${failure.error})`);
}

/** `tiller app` has flags of its own, so its words are told apart before any are read. */
function appWords(words: readonly string[]): string[] | undefined {
  if (program === APP_LINK) return [...words];
  const at = words.findIndex(
    (word, index) => !word.startsWith('-') && word !== 'help' && words[index - 1] !== '--config',
  );
  const before = words
    .slice(0, at)
    .flatMap((word) => (word === 'help' || word === '-h' ? '--help' : word.split(/(?<=^--config)=/)));
  return words[at] === 'app' ? [...words.slice(at + 1), ...before] : undefined;
}

const [, script = '', ...words] = process.argv;
const program = process.env[PROGRAM_VARIABLE] ?? basename(script);
delete process.env[PROGRAM_VARIABLE];
const forApp = appWords(words);

void (forApp ? app(forApp, __dirname) : main(words)).then((code) => {
  process.exitCode = code;
});
