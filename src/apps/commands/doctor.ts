import { join } from 'node:path';
import { z } from 'zod';
import { hasDisplay, locateBrowser } from '../../browser/locate.ts';
import { browserSettings } from '../../browser/settings.ts';
import type { Call } from '../../command/call.ts';
import { commandsOf } from '../../command/command.ts';
import { currentEnvironment } from '../../core/caller.ts';
import type { ConfigFolder } from '../../core/config-folder.ts';
import { Deadline } from '../../core/deadline.ts';
import { messageOf } from '../../core/errors.ts';
import { Settings } from '../../core/settings.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import { findProgram, installLine } from '../../process/programs.ts';
import type { ClientServices } from '../front.ts';
import { type Finding, finding } from '../model/device.ts';
import { iosIds } from '../model/target.ts';
import { findPython } from '../operations/code.ts';
import { askOnce } from '../targets/device-host.ts';
import type { ClientFacts } from './define.ts';

const EXAMINE_MS = 25_000;

export const AREAS = ['settings', 'terminal', 'web', 'android', 'ios'] as const;

type Area = (typeof AREAS)[number];
type Env = Record<string, string>;
type Context = Call & ClientServices;

const define = commandsOf<ClientServices, ClientFacts>();

/** A program is ok where it is found. `locate` may throw to say why it isn't. */
function located(absent: Finding, locate: () => string | undefined): Finding {
  try {
    const path = locate();
    return path ? finding(absent.platform, absent.name, 'ok', path) : absent;
  } catch (error) {
    return { ...absent, detail: messageOf(error).split('. ')[0] ?? '' };
  }
}

function examineSettings({ config }: Context): Finding[] {
  // Only the runtime's tables know every setting and action, and this must work with no runtime.
  const bundle: { settingsProblems(config: ConfigFolder): string[] } = require(join(__dirname, 'settings.cjs'));
  const findings = bundle.settingsProblems(config).map((problem) => {
    const [file = '', ...cause] = problem.replace(`${config.path}/`, '').split(': ');
    return finding('settings', file, 'missing', cause.join(': '), `tiller edit ${shellQuote(file)}`);
  });
  return findings.length > 0 ? findings : [finding('settings', 'files', 'ok', `no mistakes in ${config.path}`)];
}

function examineTerminal(env: Env): Finding[] {
  const shell = env.SHELL || '/bin/sh';
  const noShell = finding('terminal', 'shell', 'missing', `${shell} is no program`, 'export SHELL=/bin/bash');
  const noGit = finding('terminal', 'git', 'optional', 'not installed, so no snapshots or review', installLine('git'));
  const noPython = finding('terminal', 'python', 'optional', '', installLine('python3'));
  return [
    located(noShell, () => findProgram(shell, env, '/')),
    located(noGit, () => findProgram('git', env, '/')),
    located(noPython, () => findPython({ cwd: '/', env })),
  ];
}

function examineWeb(env: Env, { config, logger }: Context): Finding[] {
  const { path } = new Settings(config.settings, [browserSettings], logger, { partial: true }).get(browserSettings);
  const fix = path ? `Correct browser.path in ${config.settings}` : installLine('chromium', '--cask google-chrome');
  return [
    located(finding('web', 'browser', 'missing', '', fix), () => locateBrowser(path, env)),
    hasDisplay(env)
      ? finding('web', 'display', 'ok', 'present')
      : finding('web', 'display', 'optional', 'none, so browsers and the window are headless'),
  ];
}

async function examine(area: Area, wdaUrl: string | undefined, context: Context): Promise<Finding[]> {
  const env = context.caller.env ?? currentEnvironment();
  if (area === 'settings') return examineSettings(context);
  if (area === 'terminal') return examineTerminal(env);
  if (area === 'web') return examineWeb(env, context);
  const task = { operation: 'doctor', access: { wdaUrl } } as const;
  return askOnce({ platform: area, id: '' }, task, env, new Deadline(EXAMINE_MS)).then(
    // The host is this same build.
    ({ findings }) => findings as Finding[],
    (error) => [finding(area, 'tools', 'missing', messageOf(error))],
  );
}

async function report(areas: readonly Area[], wdaUrl: string | undefined, context: Context) {
  const findings = (await Promise.all(areas.map((area) => examine(area, wdaUrl, context)))).flat();
  const isReady = (area: string) => findings.every(({ platform, status }) => platform !== area || status !== 'missing');
  return { ready: Object.fromEntries(areas.map((area) => [area, isReady(area)])), findings };
}

export const DOCTOR_INPUT = {
  platform: z.enum(AREAS).optional().describe('Examine only this.'),
  wdaUrl: iosIds.wdaUrl.describe("Also ask the WebDriverAgent at this URL whether it's there."),
};

const EXAMINES = { inClient: true, effect: 'reads', startsProcess: true } as const;

export const doctor = define({
  name: 'doctor',
  summary: "Say what is installed and reachable for each platform, and how to mend what isn't.",
  ...EXAMINES,
  input: DOCTOR_INPUT,
  policy: {},
  handle: ({ platform, wdaUrl }, context) => report(platform ? [platform] : AREAS, wdaUrl, context),
});

export const iosDoctor = define({
  name: 'ios-doctor',
  summary: 'The same as doctor, for iOS alone.',
  ...EXAMINES,
  input: { wdaUrl: DOCTOR_INPUT.wdaUrl },
  policy: {},
  handle: ({ wdaUrl }, context) => report(['ios'], wdaUrl, context),
});
