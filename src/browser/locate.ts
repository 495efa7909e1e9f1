import { TillerError } from '../core/errors.ts';
import { findProgram } from '../process/programs.ts';
import { confinementOf } from './confinement.ts';

const ON_PATH = ['chromium', 'chromium-browser', 'google-chrome-stable', 'google-chrome', 'microsoft-edge'];
const FLATPAKS = ['org.chromium.Chromium', 'com.google.Chrome', 'com.microsoft.Edge'];
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge'];

export function browserCandidates(platform: string, home: string | undefined): string[] {
  if (platform !== 'darwin') {
    // An MCP client's PATH often has none of these folders.
    const stores = ['/var/lib/flatpak', ...(home ? [`${home}/.local/share/flatpak`] : [])];
    const flatpaks = FLATPAKS.flatMap((app) => [app, ...stores.map((store) => `${store}/exports/bin/${app}`)]);
    return [...ON_PATH, '/snap/bin/chromium', ...flatpaks];
  }
  const folders = ['/Applications', ...(home ? [`${home}/Applications`] : [])];
  const apps = folders.flatMap((folder) => MAC_APPS.map((app) => `${folder}/${app}.app/Contents/MacOS/${app}`));
  return [...apps, ...ON_PATH];
}

/** The browser that the setting names, or else the first one that this machine has. A snap or a Flatpak comes last. */
export function locateBrowser(setting: string | undefined, env: Record<string, string>): string {
  let confined: string | undefined;
  for (const candidate of setting ? [setting] : browserCandidates(process.platform, env.HOME)) {
    const found = findProgram(candidate, env, '/');
    if (found && !confinementOf(found)) return found;
    confined ??= found;
  }
  if (confined) return confined;
  const problem = setting
    ? `The setting browser.path names ${setting}, which is not an executable file. Correct it`
    : 'No Chrome, Chromium or Edge was found. Install one (`apt install chromium`, `brew install --cask google-chrome`), or set browser.path';
  const message = `${problem} in settings.json, in the folder that \`tiller where\` prints.`;
  throw new TillerError('browser_not_found', message);
}

export function hasDisplay(env: Record<string, string>): boolean {
  return process.platform === 'darwin' ? !env.SSH_CONNECTION : Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}
