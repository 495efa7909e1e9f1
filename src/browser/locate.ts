import { TillerError } from '../core/errors.ts';
import { findProgram } from '../process/programs.ts';

const ON_PATH = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome', 'microsoft-edge'];
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge'];

export function browserCandidates(platform: string, home: string | undefined): string[] {
  if (platform !== 'darwin') return ON_PATH;
  const folders = ['/Applications', ...(home ? [`${home}/Applications`] : [])];
  const apps = folders.flatMap((folder) => MAC_APPS.map((app) => `${folder}/${app}.app/Contents/MacOS/${app}`));
  return [...apps, ...ON_PATH];
}

/** The browser that the setting names, or else the first one that this machine has. */
export function locateBrowser(setting: string | undefined, env: Record<string, string>): string {
  for (const candidate of setting ? [setting] : browserCandidates(process.platform, env.HOME)) {
    const found = findProgram(candidate, env, '/');
    if (found) return found;
  }
  const problem = setting
    ? `The setting browser.path names ${setting}, which is not an executable file. Correct it`
    : 'No Chrome, Chromium or Edge was found. Install one (`apt install chromium`, `brew install --cask google-chrome`), or set browser.path';
  throw new TillerError(
    'browser_not_found',
    `${problem} in settings.json, in the folder that \`tiller where\` prints.`,
  );
}

export function hasDisplay(env: Record<string, string>): boolean {
  return process.platform === 'darwin' ? !env.SSH_CONNECTION : Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}
