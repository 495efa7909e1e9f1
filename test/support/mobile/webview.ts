import { type ChildProcess, spawn } from 'node:child_process';
import { locateBrowser } from '../../../src/browser/locate.ts';

const FLAGS = [
  '--headless',
  '--remote-debugging-port=0',
  '--window-size=400,800',
  '--no-first-run',
  '--no-default-browser-check',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-extensions',
  '--disable-sync',
  '--disable-gpu',
  '--disable-breakpad',
  '--password-store=basic',
  '--use-mock-keychain',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/** A real Chromium in the place of an app's WebView. `port` is where its DevTools listen. */
export function startWebView(profile: string, url: string): { child: ChildProcess; port: Promise<number> } {
  const env = { PATH: process.env.PATH ?? '', HOME: profile };
  const args = [...FLAGS, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), `--user-data-dir=${profile}`, url];
  const child = spawn(locateBrowser(undefined, env), args, {
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const port = new Promise<number>((resolve, reject) => {
    let printed = '';
    child.stderr.on('data', (chunk) => {
      printed += chunk;
      const found = /DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)\//.exec(printed);
      if (found) resolve(Number(found[1]));
    });
    child.on('error', reject).on('exit', () => reject(new Error(`Chromium ended: ${printed}`)));
  });
  return { child, port };
}
