import { TillerError } from '../../core/errors.ts';
import { suggest } from '../../core/suggest.ts';
import type { AppCommand } from '../contract/command.ts';
import { intent } from '../intent/commands.ts';
import { script } from '../script/commands.ts';
import { evidence, response, runtime } from './host-commands.ts';
import { webActions } from './web-actions.ts';
import { webCaptures } from './web-captures.ts';
import { webReads } from './web-reads.ts';
import { devices, webSessions } from './web-sessions.ts';
import { webStorage } from './web-storage.ts';

/** Every app command. `capabilities`, `run`, `tiller app`, `ctx.call` and the reference all come from this. */
export const appCommands: readonly AppCommand[] = [
  intent,
  script,
  runtime,
  evidence,
  response,
  devices,
  ...webSessions,
  ...webReads,
  ...webActions,
  ...webCaptures,
  webStorage,
];

/** Commands that manage a library inside the app, which Tiller doesn't need, with what does their job. */
export const REPLACED: Record<string, string> = {
  'web-session-start': 'web-open, or web-connect for a running browser',
  'web-session-stop': 'web-close',
  'web-provider-status': 'web-sessions',
  'web-connect-info': 'web-open; a page needs no endpoint or token',
  'web-command': 'web-click, web-input and the other web commands, or web-eval',
  'web-execution': 'web-status; an action gives its own receipt',
  'web-ui-observation': "summary.changes in an action's reply, or web-wait",
  'web-executor': 'web-open and the other web commands, which use real input',
  'executor-prepare': 'web-open; there is nothing to build',
};

const byName = new Map(appCommands.map((command) => [command.name, command]));

export function findCommand(name: string): AppCommand {
  const command = byName.get(name);
  if (command) return command;
  const replacement = Object.hasOwn(REPLACED, name) ? REPLACED[name] : undefined;
  const message =
    name === 'capabilities'
      ? 'capabilities is a tool of its own, and no command of run. At the command line it is `tiller app --help`.'
      : replacement
        ? `Tiller puts no SDK in the app, and has no ${name}. Use ${replacement}.`
        : `There is no command ${name.slice(0, 100)}.${suggest(name, [...byName.keys()])}`;
  throw new TillerError('unknown_command', message, { field: 'command' });
}
