import { mkdirSync, symlinkSync } from 'node:fs';
import { locateBrowser } from '../../src/browser/locate.ts';
import { ROOT, type Sandbox } from './sandbox.ts';

/**
 * The real browser as a snap or a Flatpak confines it: with temporary folders of its own, without the home folder or
 * Tiller's files, and with one folder to write.
 */
function confine(box: Sandbox, writable: string): string {
  return `#!/bin/sh
echo started >> "$HOME/confined.log"
mkdir -p "$HOME/${writable}"
exec bwrap --ro-bind / / --dev /dev --tmpfs /tmp --tmpfs '${ROOT}' --tmpfs "$HOME" --bind "$HOME/${writable}" "$HOME/${writable}" \\
  --remount-ro "$HOME" --setenv TMPDIR /tmp --setenv HOME "$HOME/${writable}" '${locateBrowser(undefined, box.env)}' "$@"
`;
}

/** Puts Ubuntu's layout first on the PATH: a link to snapd, and a script that runs that link. */
export function installSnap(box: Sandbox): string {
  const snapd = box.write('root/usr/bin/snap', confine(box, 'snap/chromium/common'), 0o755);
  mkdirSync(box.path('root/snap/bin'), { recursive: true });
  symlinkSync(snapd, box.path('root/snap/bin/chromium'));
  box.variables.PATH = `${box.path('root/usr/bin')}:${box.path('root/snap/bin')}:${box.env.PATH}`;
  return box.write('root/usr/bin/chromium-browser', '#!/bin/sh\nexec "$HOME/root/snap/bin/chromium" "$@"\n', 0o755);
}

/** Gives the script that Flatpak exports for the app. */
export function installFlatpak(box: Sandbox): string {
  const app = 'org.chromium.Chromium';
  box.write('root/flatpak', confine(box, `.var/app/${app}`).replace('\n', '\nshift 4\n'), 0o755);
  const script = `#!/bin/sh\nexec "$HOME/root"/flatpak run --branch=stable --arch=x86_64 ${app} "$@"\n`;
  return box.write(`.local/share/flatpak/exports/bin/${app}`, script, 0o755);
}
