#!/usr/bin/env node
import { basename, join } from 'node:path';
import { readCatalogue } from '../command/catalogue.ts';
import { CommandLine } from '../command/command-line.ts';
import { PROGRAM_VARIABLE } from '../core/caller.ts';
import { ConfigFolder } from '../core/config-folder.ts';
import { TillerError, toFailure } from '../core/errors.ts';
import { VERSION } from '../core/version.ts';
import { app, refuseApp } from './app.ts';
import { loadBundle } from './bundles.ts';
import { CliContext } from './context.ts';
import { driverFor } from './drivers.ts';
import { commandHelp, groupHelp, inCliTerms, topicHelp } from './help.ts';
import { print, tell } from './print.ts';

/** Through a link of this name, the program is `tiller app`. */
const APP_LINK = 'ai-app-bridge';

/** Through a link of this name, the program reads that one's variable for the config folder. */
const WINDOW_LINK = 'vobuda';

const catalogue = readCatalogue(__dirname, 'commands');

async function main(program: string, words: readonly string[]): Promise<number> {
  const line = new CommandLine(catalogue, () => readCatalogue(__dirname, 'apps'));
  let context: CliContext | undefined;
  try {
    const [first, ...rest] = words;
    // A completion script calls this at each Tab.
    if (first === '__complete') return answer(loadBundle(__dirname, 'completion').complete(rest, __dirname, catalogue));
    // The file that setup gives opencode asks where the rest of the plugin is.
    if (first === '__opencode-plugin') return answer(`${join(__dirname, 'opencode.cjs')}\n`);
    const { path, entry, parent, args, options } = line.parse(words);
    if (options.version) return answer(`${VERSION}\n`);
    if (options.topic) return answer(topicHelp(options.topic, line));
    if (!parent && !entry) return answer(groupHelp(path, line.commandsBelow), options.help || !path ? 0 : 1);
    if (!parent && entry && options.help) return answer(commandHelp(entry, catalogue));
    const folder = options.config ?? (program === WINDOW_LINK ? process.env.VOBUDA_CONFIG : undefined);
    const config = ConfigFolder.locate(folder, process.env);
    context = new CliContext(__dirname, catalogue, config, options.json === true, program.replace(/\.cjs$/, ''));
    return await (parent ? app(line, context) : driverFor(path)(args, context));
  } catch (error) {
    // A bad word may have stopped the parse before it came to --json.
    return line.parent
      ? refuseApp(line, words, error)
      : refuse(error, line.options.json || (!context && words.includes('--json')));
  } finally {
    context?.mailbox.close();
  }
}

function answer(text: string, exitCode = 0): number {
  print(text);
  return exitCode;
}

function refuse(error: unknown, asJson: boolean): number {
  const failure = toFailure(error);
  if (asJson) return answer(`${JSON.stringify(failure)}\n`, 1);
  if (error instanceof TillerError && error.text) print(error.text);
  // This one message names the MCP tools on purpose.
  const message = failure.error === 'mailbox_unwritable' ? failure.message : inCliTerms(failure.message, catalogue);
  tell(`${message} (${failure.error})`);
  return 1;
}

const [, script = '', ...words] = process.argv;
const program = process.env[PROGRAM_VARIABLE] ?? basename(script);
delete process.env[PROGRAM_VARIABLE];

void main(program, program === APP_LINK ? ['app', ...words] : words).then((code) => {
  process.exitCode = code;
});
