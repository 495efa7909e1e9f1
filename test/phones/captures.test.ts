// Real screens and real system output, from the fixtures beside the repository.

import { describe, expect } from 'vitest';
import { parseLaunch } from '../../src/providers/android/app.ts';
import { parseLogcat } from '../../src/providers/android/logcat.ts';
import { parseWindows } from '../../src/providers/android/windows.ts';
import { namesOf, sharedTest as test } from '../support/lab.ts';
import { recording } from '../support/recordings.ts';
import { releaseIf } from '../support/release.ts';

const at = (left: number, top: number, right: number, bottom: number) => ({ left, top, right, bottom });

/** Nodes that each screen must give. */
const ANDROID = {
  'android/appium-anr-dialog.xml': [
    { text: "Settings isn't responding" },
    { role: 'button', text: 'Wait', testId: 'aerr_wait', bounds: at(72, 1148, 1008, 1280) },
  ],
  'android/appium-login.xml': [
    { role: 'input', label: 'username', value: 'alice', bounds: at(150, 504, 930, 616) },
    { label: 'loginBtn' },
  ],
  'android/appium-playstore-lists.xml': [
    { text: 'For you', selected: true },
    { label: 'App: Gardenscapes Casual Puzzle Star rating: 4.3', clickable: true },
  ],
  'android/appium-settings-network.xml': [
    { role: 'switch', label: 'Wi\u2011Fi', checked: true, bounds: at(860, 220, 1080, 420) },
    { role: 'switch', testId: 'switch_widget', checked: false },
  ],
  'android/appium-settings-top.xml': [
    { text: 'Network & internet', clickable: true, bounds: at(198, 441, 573, 500) },
    { text: 'Privacy' },
  ],
  'android/appium-wikipedia-feed.xml': [
    { text: 'In the news' },
    { label: 'My lists', bounds: at(504, 2088, 696, 2176) },
  ],
  'android/dump-camera.xml': [{ label: 'Shutter', testId: 'shutter_button', bounds: at(0, 1944, 1080, 2274) }],
  'android/dump-compose-cjk-chat.xml': [{ text: '美国首都在哪里' }, { role: 'input', value: 'h', focused: true }],
  'android/dump-compose-emoji.xml': [
    { text: expect.stringMatching(/^📷 Uses rear camera/) },
    { text: 'Start Measurement', clickable: true },
  ],
  'android/dump-compose-form.xml': [
    { role: 'input', focused: true, bounds: at(242, 1353, 838, 1507) },
    { label: 'Add symptom' },
  ],
  'android/dump-huawei-launcher-cjk.xml': [{ label: '拨号', bounds: at(16, 1110, 176, 1280) }],
  'android/dump-zillow-favorites.xml': [
    { role: 'button', text: 'Create an account', bounds: at(130, 1284, 949, 1394) },
  ],
  'flutter/uiautomator-flutter-dialog.xml': [
    { role: 'button', label: 'Select This Folder', bounds: at(563, 2220, 1035, 2355) },
  ],
  'flutter/uiautomator-flutter-tabs.xml': [{ role: 'button', label: 'Explorer Tab 1 of 3', selected: true }],
};

const IOS = {
  'ios/wda-duplicated-labels.xml': [{ role: 'button', text: 'Start Now', bounds: at(16, 766, 377, 806) }],
  'ios/wda-login.xml': [{ role: 'input', label: 'username', value: 'alice', bounds: at(50, 185, 364, 236) }],
  'ios/wda-pin-login.json': [
    { role: 'button', text: '5', bounds: at(169, 551, 233, 616) },
    { text: 'Enter your PIN to log in' },
  ],
  'ios/wda-settings-keyboard.xml': [
    { role: 'switch', label: 'Auto-Correction', checked: false },
    { role: 'switch', label: 'Smart Punctuation', checked: true },
  ],
  'ios/wda-settings-top.xml': [{ text: 'Accessibility', testId: 'ACCESSIBILITY', clickable: true }],
  'ios/wda-todo.xml': [
    { role: 'input', label: 'Enter Code', placeholder: 'Type...' },
    { role: 'button', text: 'Continue' },
  ],
};

/** One of the files holds several screens. */
const firstScreen = (xml: string) => xml.replace(/(?<=<\/hierarchy>).*/s, '');

function expectScreen(
  envelope: { value: { summary: { nodes: object[]; truncated?: true } } },
  name: string,
  nodes: object[],
) {
  const { summary } = envelope.value;
  expect(summary.nodes, name).toEqual(expect.arrayContaining(nodes.map((node) => expect.objectContaining(node))));
  expect(summary.truncated, name).toBeUndefined();
  expect(Buffer.byteLength(JSON.stringify(envelope)), name).toBeLessThanOrEqual(12_000);
}

for (const helperInstalled of [true, false])
  test(
    `every Android screen gives its labels, bounds and states in 12 KB (helper: ${helperInstalled})`,
    releaseIf(!helperInstalled),
    async ({ lab, task, skip }) => {
      const { phone, handset } = await lab.android(undefined, { helperInstalled });
      for (const [name, nodes] of Object.entries(ANDROID)) {
        phone.showCapture(firstScreen(recording({ task, skip }, name)));
        const start = { operation: 'start', goal: 'Look', target: handset.target };
        const envelope = await handset.bridge.envelope('intent', start);
        expectScreen(envelope, name, nodes);
        await handset.bridge.call('intent', { operation: 'cancel', operationId: envelope.value.operationId });
      }
    },
  );

test('every iOS screen does too, and says each label once', async ({ lab, task, skip }) => {
  const { wda, handset } = await lab.ios();
  for (const [name, nodes] of Object.entries(IOS)) {
    wda.showCapture(recording({ task, skip }, name));
    expectScreen(await handset.bridge.envelope('observe', { target: handset.target }), name, nodes);
  }
  wda.showCapture(recording({ task, skip }, 'ios/wda-duplicated-labels.xml'));
  const names = namesOf(await handset.observe());
  expect(names).toEqual([...new Set(names)]);
  wda.showCapture(recording({ task, skip }, 'ios/wda-settings-top.xml'));
  expect(await handset.observe()).toMatchObject({ omitted: 4 });
});

test('a text is found whatever hyphen it has, or as one line of a Flutter label', async ({ lab, task, skip }) => {
  const { phone, handset } = await lab.android(undefined, { helperInstalled: false });
  const taps = () => phone.commands.filter(([name]) => name === 'input').map((words) => words.slice(2).join());
  phone.showCapture(recording({ task, skip }, 'android/appium-settings-network.xml'));
  await handset.call('tap-text', { targetText: 'Wi-Fi' });
  phone.showCapture(recording({ task, skip }, 'flutter/uiautomator-flutter-tabs.xml'));
  await handset.call('wait-text', { requireText: ['Terminal', 'Save'], absentText: ['Term'] });
  await handset.call('tap-text', { targetText: 'Terminal' });
  expect(taps()).toEqual(['246,293', '540,2276']);
});

describe('the app in front', () => {
  const settings = { app: 'com.android.settings', activity: 'com.android.settings.Settings' };

  test.for([
    ['windows-api26', settings],
    ['windows-api28', settings],
    ['focus-api33-null', { app: 'android', activity: 'com.android.internal.app.ResolverActivity' }],
    ['focus-api33-two-displays', { app: 'com.google.android.deskclock' }],
  ] as const)('is read from %s', ([name, front], { task, skip }) => {
    expect(parseWindows(recording({ task, skip }, `android/dumpsys-window-${name}.txt`)).front).toMatchObject(front);
  });

  test.for(['api29', 'api30', 'api33', 'api34', 'popup'])(
    'is not guessed from %s, which has no focus line',
    (name, { task, skip }) => {
      expect(
        parseWindows(recording({ task, skip }, `android/dumpsys-window-windows-${name}.txt`)).front,
      ).toBeUndefined();
    },
  );

  test('comes from the activity manager where the window manager is silent', async ({ lab, task, skip }) => {
    const { phone, handset } = await lab.android();
    phone.intercept('dumpsys window', {
      stdout: recording({ task, skip }, 'android/dumpsys-window-windows-api34.txt'),
      always: true,
    });
    expect((await handset.observe()).foreground).toMatchObject({ status: 'match' });
    await handset.tap({ testId: 'email' });
    expect(await handset.call('keyboard-state')).toMatchObject({ visible: true });
  });
});

test('a launch and a log are read as real devices print them', ({ task, skip }) => {
  const context = { task, skip };
  expect(parseLaunch(recording(context, 'android/am-start-w-api33.txt'))).toEqual({
    component: 'dev.averi.lab/.MainActivity',
    launchState: 'COLD',
    totalTimeMs: 253,
    settled: true,
  });
  const noisy = parseLogcat(recording(context, 'android/logcat-threadtime-huawei.log'));
  expect(noisy).toHaveLength(4);
  expect(noisy[1]).toEqual({
    time: '02-06 11:22:50.508',
    pid: 1301,
    level: 'warn',
    tag: 'WifiProJNI',
    text: 'poll before: g_monitor_fd =248',
  });
  expect(parseLogcat(recording(context, 'android/logcat-threadtime-api18.log'))[0]).toMatchObject({
    pid: 380,
    tag: 'ActivityManager',
  });
});

test('logcat passes on the lines of each format', async ({ lab, task, skip }) => {
  const { phone, handset } = await lab.android();
  for (const name of ['brief-api18', 'long-api31', 'time-api18']) {
    const log = recording({ task, skip }, `android/logcat-${name}.log`);
    phone.intercept(/^logcat/, { stdout: log });
    const text = await handset.call('logcat', { format: name.split('-')[0], lines: 1000 });
    expect(text.split('\n').filter(Boolean), name).toEqual(
      log.split(/\r*\n/).filter((line) => line && !line.startsWith('--------- ')),
    );
  }
});
