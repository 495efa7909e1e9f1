import { TillerError } from '../../core/errors.ts';
import { suggest } from '../../core/suggest.ts';
import { androidActions } from './android-actions.ts';
import { androidApps } from './android-apps.ts';
import { androidTools } from './android-tools.ts';
import { core } from './core.ts';
import type { AppCommand } from './define.ts';
import { flutter } from './flutter.ts';
import { evidence, response, runtime } from './host-commands.ts';
import { intent } from './intent.ts';
import { ios } from './ios.ts';
import { deviceOwnership } from './ownership.ts';
import { script } from './script.ts';
import { webPages } from './web.ts';
import { webSessions } from './web-sessions.ts';
import { webStorage } from './web-storage.ts';
import { webViews } from './webview.ts';

/** Every app command. `capabilities`, `run`, `tiller app`, `ctx.call` and the reference all come from this. */
export const appCommands: readonly AppCommand[] = [
  intent,
  script,
  runtime,
  deviceOwnership,
  evidence,
  response,
  ...core,
  ...androidApps,
  ...androidActions,
  ...flutter,
  ...webViews,
  ...ios,
  ...webSessions,
  ...webPages,
  webStorage,
  ...androidTools,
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
  'executor-prepare': 'web-open or launch-app; there is nothing to build',
  'android-executor': 'observe and act, on the app as it is installed',
  'flutter-executor': 'observe and act, with the provider flutter',
  'flutter-action': 'act, with the provider flutter',
  'ui-observation': "summary.changes in an action's reply, or wait-for",
  forward: 'the other commands as they are; they forward no port',
  'remove-forward': 'the other commands as they are; they leave no port behind',
  'ios-setup': 'ios-doctor, which says how to start stock WebDriverAgent, and ios-install-app',
  'ios-execution': 'device-ownership with deviceId; an action gives its own receipt',
  'ios-ui-observation': "summary.changes in an action's reply, or wait-for",
  'ios-state': "ios-tree for what is shown; iOS lets no other program read an app's state",
  'ios-h5-eval': "ios-h5-dom and ios-h5-click; WebDriverAgent can't run JavaScript in a page",
  'ios-flutter-action': 'act, with the provider flutter',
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
