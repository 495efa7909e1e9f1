import type { App } from './app.ts';
import { type Command, Exit, exception, lines, options, subcommands } from './command.ts';
import type { Phone } from './phone.ts';
import { HELPER, HELPER_TEST } from './uiautomator2.ts';

const RUNNER = `${HELPER_TEST}/androidx.test.runner.AndroidJUnitRunner`;

export const INTENT_OPTIONS = { '-n': 1, '-a': 1, '-c': 1, '-d': 1, '-p': 1, '-f': 1, '-t': 1, '--user': 1 };
const START_OPTIONS = { '-W': 0, '-S': 0, '-e': 2, '--es': 2, '--ez': 2, '--ei': 2 };
const FLAGS = { '--activity-clear-task': 0, '--activity-clear-top': 0, '--activity-single-top': 0 };

export const launcherActivity = (app: App) => `${app.id}/${app.screens[0]?.name}`;

/** The apps that an intent without a component can reach. */
export function resolve(phone: Phone, owner: string | undefined, url: string | undefined): App[] {
  const apps = [...phone.device.apps.values()].filter((app) => !owner || app.id === owner);
  return url ? apps.filter((app) => app.options.schemes?.includes(url.replace(/:.*/s, ''))) : apps;
}

const start: Command = (phone, args, call) => {
  const { get, has, rest } = options('start', args, { ...INTENT_OPTIONS, ...START_OPTIONS, ...FLAGS });
  const { device } = phone;
  const component = get('-n') ?? rest.find((word) => word.includes('/'));
  const [owner = get('-p') ?? rest[0], activity = ''] = component?.split('/') ?? [];
  const url = get('-d');
  if (component && !activity) throw exception('start', `IllegalArgumentException: Bad component name: ${component}`);
  if (!owner && !url && !get('-a')) throw exception('start', 'IllegalArgumentException: No intent supplied');
  const parts = { act: get('-a'), cat: get('-c') && `[${get('-c')}]`, dat: url, cmp: component };
  const described = Object.entries(parts).flatMap(([key, value]) => (value ? `${key}=${value}` : []));
  const intent = `Intent { ${described.join(' ')} }`;
  const starting = lines(`Starting: ${intent}`);

  // A launcher activity lacks the DEFAULT category, so naming only its package does not start it.
  const app = component ? device.apps.get(owner ?? '') : url ? resolve(phone, owner, url)[0] : undefined;
  const full = (name: string) => (name.startsWith('.') ? owner + name : name);
  if (component && (!app || full(activity) !== full(app.screens[0]?.name ?? ''))) {
    const missing = `Error: Activity class {${owner}/${full(activity)}} does not exist.`;
    throw new Exit(0, lines('Error type 3', missing), starting);
  }
  if (!app) throw new Exit(0, lines(`Error: Activity not started, unable to resolve ${intent}`), starting);

  if (has('-S')) device.stop(app.id);
  const cold = !device.pids.has(app.id);
  if (has('--activity-clear-task')) app.reset();
  const resumed = !cold && !has('--activity-clear-task');
  device.launch(app);
  if (url) app.openLink(url);
  call.out(starting);
  if (resumed) call.err(lines('Warning: Activity not started, its current task has been brought to the front'));
  if (!has('-W')) return '';
  const state = `LaunchState: ${cold ? 'COLD' : resumed ? 'HOT' : 'WARM'}`;
  return lines(
    'Status: ok',
    state,
    `Activity: ${app.id}/${app.screen.name}`,
    'TotalTime: 253',
    'WaitTime: 254',
    'Complete',
  );
};

const instrument: Command = async (phone, args, call) => {
  const { rest, has } = options('instrument', args, {
    '-w': 0,
    '-r': 0,
    '-e': 2,
    '--user': 1,
    '--no-window-animation': 0,
    '--no-hidden-api-checks': 0,
  });
  const [component = ''] = rest;
  const known = component === RUNNER && phone.packages.has(HELPER_TEST);
  if (!known || !phone.packages.has(HELPER)) {
    const reason = known ? `target package: ${HELPER}` : `info for: ComponentInfo{${component}}`;
    const status = [`Error=Unable to find instrumentation ${reason}`, 'id=ActivityManagerService'];
    throw new Exit(
      1,
      lines(`android.util.AndroidException: INSTRUMENTATION_FAILED: ${component}`),
      lines(...status.map((row) => `INSTRUMENTATION_STATUS: ${row}`), 'INSTRUMENTATION_STATUS_CODE: -1'),
    );
  }
  const stopped = phone.helper.start();
  if (!has('-w')) return '';
  call.out('\nio.appium.uiautomator2.server.test.AppiumUiAutomator2Server:');
  await stopped;
  return lines('INSTRUMENTATION_RESULT: shortMsg=Process crashed.', 'INSTRUMENTATION_CODE: 0');
};

function processNamed(phone: Phone, word: string | undefined): string | undefined {
  return [...phone.device.pids].find(([name, pid]) => word === name || word === String(pid))?.[0];
}

const freezing =
  (name: 'freeze' | 'unfreeze'): Command =>
  (phone, args) => {
    if (!phone.canFreeze) throw new Exit(255, '', `Unknown command: ${name}\n`);
    const [word] = options(name, args, { '--sticky': 0, '--user': 1 }).rest;
    const found = processNamed(phone, word);
    if (!found) throw new Exit(255, lines(`Error: could not find process: ${word}`));
    phone.setFrozen(found, name === 'freeze');
    return lines(`${name === 'freeze' ? 'Freezing' : 'Unfreezing'} process ${found}`);
  };

export const am = subcommands({
  start,
  'start-activity': start,
  instrument,
  freeze: freezing('freeze'),
  unfreeze: freezing('unfreeze'),
  'get-current-user': (phone) => lines(String(phone.users[0])),
  'force-stop'(phone, args) {
    const [name = ''] = options('force-stop', args, { '--user': 1 }).rest;
    // The helper's two packages share one process.
    phone.device.stop(name === HELPER_TEST ? HELPER : name);
    return '';
  },
  help: (phone) =>
    lines(
      'Activity manager (activity) commands:',
      '  start-activity [-D] [-N] [-W] [-S] [--user <USER_ID> | current] <INTENT>',
      '  force-stop [--user <USER_ID> | all | current] <PACKAGE>',
      ...(phone.canFreeze ? ['  freeze [--sticky] <PROCESS>', '  unfreeze [--sticky] <PROCESS>'] : []),
    ),
});

export const runAs: Command = (phone, [name = '', program, signal = '', pid]) => {
  if (!phone.packages.has(name)) throw new Exit(1, lines(`run-as: unknown package: ${name}`));
  if (!phone.device.apps.get(name)?.debuggable) throw new Exit(1, lines(`run-as: package not debuggable: ${name}`));
  if (program !== 'kill') throw new Exit(1, lines(`run-as: exec failed for ${program}: No such file or directory`));
  const owner = /^\d+$/.test(pid ?? '') ? processNamed(phone, pid) : undefined;
  if (owner !== name)
    throw new Exit(1, lines(`kill: ${pid}: ${owner ? 'Operation not permitted' : 'No such process'}`));
  if (/^-(SIG)?(STOP|CONT)$/.test(signal)) phone.setFrozen(name, signal.endsWith('STOP'));
  else phone.device.stop(name);
  return '';
};
