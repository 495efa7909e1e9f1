import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { TillerError } from '../core/errors.ts';
import { CdpConnection } from './cdp.ts';
import { ConfinedFiles } from './confined-files.ts';
import { type Confinement, confinementOf } from './confinement.ts';
import { forgetTabs, prepareProfile } from './profile.ts';

/** It calls out to nothing on its own, and asks the person nothing. */
const QUIET = [
  '--no-first-run',
  '--no-default-browser-check',
  '--disable-background-networking',
  '--disable-breakpad',
  '--disable-component-update',
  '--disable-component-extensions-with-background-pages',
  '--disable-default-apps',
  '--disable-domain-reliability',
  '--disable-extensions',
  '--disable-search-engine-choice-screen',
  '--disable-sync',
  '--hide-crash-restore-bubble',
  '--no-pings',
  '--password-store=basic',
  '--use-mock-keychain',
  '--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying,HttpsUpgrades,PaintHolding',
];

/** A page runs the same whether or not anyone looks at it, and takes input from its first moment. */
const STEADY = [
  '--allow-pre-commit-input',
  // An error page would ask again by itself, and a later action would be told of each failure.
  '--disable-auto-reload',
  '--disable-back-forward-cache',
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-dev-shm-usage',
  '--disable-hang-monitor',
  '--disable-ipc-flooding-protection',
  '--disable-renderer-backgrounding',
];

const HEADLESS = [
  '--headless=new',
  // Without a display, pages are told that there is no mouse, and leave out what shows on hover.
  '--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4',
];

const UNATTENDED = ['--hide-scrollbars', '--mute-audio'];

interface BrowserLaunchOptions {
  program: string;
  profile: string;
  headless: boolean;
  /** A person sees it, though it may be headless. */
  attended?: boolean;
  /** Its session cookies outlast it, as the others in its profile do. */
  keepsSession?: boolean;
  args: readonly string[];
}

export function browserFlags(options: BrowserLaunchOptions, isRoot: boolean): string[] {
  const { profile, headless, attended, keepsSession, args } = options;
  return [
    '--remote-debugging-pipe',
    `--user-data-dir=${profile}`,
    ...QUIET,
    ...STEADY,
    ...(headless ? HEADLESS : []),
    ...(headless && !attended ? UNATTENDED : []),
    ...(keepsSession ? ['--restore-last-session'] : []),
    // Chromium refuses to start as root with its sandbox on. Everyone else keeps it.
    ...(isRoot ? ['--no-sandbox'] : []),
    ...args,
  ];
}

/** Starts a browser that is driven over two pipes, and so listens on no port. */
export async function launchBrowser(given: BrowserLaunchOptions): Promise<CdpConnection> {
  const confinement = confinementOf(given.program);
  const options = { ...given, profile: prepareProfile(given.profile, confinement) };
  if (options.keepsSession) forgetTabs(options.profile);
  const child = spawn(options.program, browserFlags(options, process.getuid?.() === 0), {
    env: {
      // With no locale, as under many MCP clients, it can open no file whose name isn't ASCII.
      LC_CTYPE: 'C.UTF-8',
      ...process.env,
      // Both would otherwise be kept in the home folder, and outlast the profile.
      BREAKPAD_DUMP_LOCATION: join(options.profile, 'Crash Reports'),
      XDG_CACHE_HOME: join(options.profile, 'Caches'),
    },
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
  });
  let stderr = '';
  const keep = (text: string) => {
    stderr = (stderr + text).slice(-4000);
  };
  child.stderr?.setEncoding('utf8').on('data', keep);
  child.on('error', ({ message }) => keep(message));
  const [, , , input, output] = child.stdio;
  const ended = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  const connection = new CdpConnection((message) => input instanceof Writable && input.write(`${message}\0`), ended);
  input?.on('error', () => {});
  if (output instanceof Readable) splitMessages(output, (message) => connection.receive(message));

  await connection.browser.send('Browser.getVersion').catch(() => {
    const message = `${options.program} didn't start. ${explain(stderr, confinement)}`;
    throw new TillerError('browser_start_failed', message);
  });
  const appPage = options.args.find((flag) => flag.startsWith('--app=file:'))?.slice('--app='.length);
  if (confinement && appPage) await new ConfinedFiles(connection, given.profile).loadFirstPage(appPage);
  return connection;
}

function splitMessages(stream: Readable, onMessage: (message: string) => void): void {
  let partial = '';
  stream.setEncoding('utf8').on('error', () => {});
  stream.on('data', (text: string) => {
    const pieces = text.split('\0');
    pieces[0] = partial + pieces[0];
    partial = pieces.pop() ?? '';
    for (const message of pieces) onMessage(message);
  });
}

function explain(stderr: string, confinement: Confinement | undefined): string {
  if (!confinement && /sandbox|namespace/i.test(stderr)) {
    return 'Its sandbox needs user namespaces, which this system or container withholds. Allow them, or for pages that you trust set browser.args to ["--no-sandbox"] in settings.json.';
  }
  if (/X server|\$DISPLAY|wayland/i.test(stderr))
    return 'There is no display to show it on. Pass headless:true, or --headless.';
  const said = stderr.trim().split('\n').slice(-3).join(' ').slice(-500);
  if (confinement)
    return `It is a ${confinement.kind}, whose sandbox may be the cause: Chrome or Edge from their makers' own packages have none, and are used first. It said: ${said || 'nothing'}`;
  return said ? `It said: ${said}` : 'It exited without a word. Check that browser.path names a Chromium browser.';
}
