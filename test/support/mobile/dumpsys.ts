import { bounds } from './android-xml.ts';
import { type App, KEYBOARD } from './app.ts';
import { type Command, Exit, lines } from './command.ts';
import type { Phone } from './phone.ts';

const record = (phone: Phone, app: App) =>
  `ActivityRecord{fd4be08 u${phone.users[0]} ${app.id}/${app.screen.name} t12}`;

function windows(phone: Phone, section: string | undefined): string {
  if (phone.capture?.windows !== undefined) return phone.capture.windows;
  const app = phone.device.active;
  const window = `Window{50f2217 u${phone.users[0]} ${app.id}/${app.screen.name.replace(/^\./, `${app.id}.`)}}`;
  const frame = app.keyboardUp ? bounds(KEYBOARD) : '[0,0][0,0]';
  const displays = lines(
    'WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)',
    '  Display: mDisplayId=0 (organized)',
    '    init=800x1600 320dpi mMinSizeOfResizeableTaskDp=220 cur=800x1600 app=800x1600 rng=800x800-1600x1600',
    `  mCurrentFocus=${window}`,
    `  mFocusedApp=${record(phone, app)}`,
    '    mRotation=0 mDeferredRotationPauseCount=0',
    '  WindowInsetsStateController',
    '    InsetsState',
    '      mDisplayFrame=Rect(0, 0 - 800, 1600)',
    '        InsetsSource id=8b230000 type=statusBars frame=[0,0][800,48] visible=true flags= sideHint=TOP',
    `        InsetsSource id=3 type=ime frame=${frame} visibleFrame=${frame} visible=${app.keyboardUp} flags= sideHint=BOTTOM`,
  );
  // Since API 29 this section does not say what has the focus.
  const list = lines('WINDOW MANAGER WINDOWS (dumpsys window windows)', `  Window #0 ${window}:`, '    mDisplayId=0');
  if (section) return section.startsWith('d') ? displays : list;
  return displays + list + lines('  mTopFocusedDisplayId=0');
}

function packageInfo(phone: Phone, name: string): string {
  const found = phone.packages.get(name);
  if (!found) return lines(`Unable to find package: ${name}`);
  const runtime = (user: number) =>
    found.requested.map((permission) => {
      const { granted, flags } = found.permission(permission, user);
      const all = [...flags, 'USER_SENSITIVE_WHEN_GRANTED', 'USER_SENSITIVE_WHEN_DENIED'];
      return `        ${permission}: granted=${granted}, flags=[ ${all.join('|')}]`;
    });
  return lines(
    'Packages:',
    `  Package [${name}] (3c1f9a2):`,
    '    appId=10190',
    `    codePath=${found.path.replace('/base.apk', '')}`,
    `    versionCode=${found.manifest.versionCode} minSdk=26 targetSdk=34`,
    `    versionName=${found.manifest.versionName}`,
    `    flags=[ ${phone.device.apps.get(name)?.debuggable ? 'DEBUGGABLE ' : ''}HAS_CODE ALLOW_CLEAR_USER_DATA ]`,
    '    requested permissions:',
    ...['android.permission.INTERNET', ...found.requested].map((permission) => `      ${permission}`),
    '    install permissions:',
    '      android.permission.INTERNET: granted=true',
    ...phone.users
      .toSorted((a, b) => a - b)
      .flatMap((user) => [
        `    User ${user}: ceDataInode=131074 installed=true hidden=false suspended=false stopped=false enabled=0`,
        '      gids=[3003]',
        '      runtime permissions:',
        ...runtime(user),
      ]),
    '',
    'Queries:',
    '  system apps queryable: false',
  );
}

export const dumpsys: Command = (phone, [service, argument]) => {
  const app = phone.device.active;
  if (service === 'window') return windows(phone, argument);
  if (service === 'package') return packageInfo(phone, argument ?? '');
  if (service === 'input_method')
    return lines('Current Input Method Manager state:', '  mSystemReady=true', `  mInputShown=${app.keyboardUp}`);
  if (service !== 'activity') throw new Exit(0, lines(`Can't find service: ${service}`));
  return lines(
    'ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)',
    'Display #0 (activities from top to bottom):',
    `  * Task{8d1c7e5 #12 type=standard A=10190:${app.id} U=0 visible=true mode=fullscreen}`,
    `    topResumedActivity=${record(phone, app)}`,
    `  ResumedActivity: ${record(phone, app)}`,
  );
};
