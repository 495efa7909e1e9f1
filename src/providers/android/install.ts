import { createReadStream } from 'node:fs';
import { Answered, type Attempt } from '../../apps/model/attempt.ts';
import type { ApkFile } from '../../apps/model/device.ts';
import type { Phone } from './phone.ts';
import { connectionLost } from './server.ts';
import { complaintOf, sh } from './shell.ts';

const ADVICE: Record<string, string> = {
  UPDATE_INCOMPATIBLE: 'The installed app has another signature. Uninstall it first, which erases its data.',
  VERSION_DOWNGRADE: 'A newer version is installed. Pass allowDowngrade.',
  NO_MATCHING_ABIS: "Build it for this device's processor.",
  OLDER_SDK: 'It needs a newer Android than this device has.',
  INSUFFICIENT_STORAGE: 'Free some space on the device.',
  USER_RESTRICTED: 'It was refused on the device. Turn on "Install via USB", and accept the prompt.',
  ABORTED: 'It was refused on the device.',
  NO_CERTIFICATES: 'Sign the APK.',
  MISSING_SPLIT: 'It is one part of a bundle. Build a universal APK.',
};

/** Streams an APK to the package manager, which answers once it is installed or refused. */
export function install(phone: Phone, attempt: Attempt, apk: ApkFile, flags: string[]): Promise<void> {
  const { deadline } = attempt;
  return attempt.request(`installing ${apk.packageName}`, async () => {
    const socket = await phone.open(sh`exec:cmd package install ${['-r', '-t', ...flags]} -S ${apk.bytes}`, deadline);
    const file = createReadStream(apk.path, { end: apk.bytes - 1 }).on('error', () => socket.destroy());
    let text = '';
    socket.on('data', (chunk) => {
      text += chunk;
    });
    // The adb server takes the end of our half for the end of the whole stream.
    file.pipe(socket.resume(), { end: false });
    await deadline.race(new Promise((resolve) => socket.on('close', resolve))).finally(() => {
      file.destroy();
      socket.destroy();
    });
    if (/^Success/m.test(text)) return;
    if (text.trim() === '') throw connectionLost(phone.serial, 'before the package manager had answered');
    const reason = /INSTALL_(?:PARSE_)?FAILED_(\w+)/.exec(text);
    const message = `${apk.packageName} was not installed: ${complaintOf({ code: 1, text })}. ${ADVICE[reason?.[1] ?? ''] ?? ''}`;
    throw new Answered('package_install_failed', message.trim(), { reason: reason?.[0] });
  });
}
