import { collapse, shorten } from '../../apps/model/text.ts';
import type { ErrorCode } from '../../core/error-codes.ts';
import { TillerError } from '../../core/errors.ts';
import { shellQuote } from '../../core/shell-quote.ts';
import type { AppleDevice } from './devices.ts';

/** What Xcode's tools say of a state that they found the device in. */
const STATES = Object.entries({
  Shutdown: /current state: Shut|device is not booted/i,
  developerModeOff: /Developer Mode is (disabled|not enabled)/i,
  unpaired: /must be paired|not paired/i,
  locked: /device (is|was) (still )?locked|could not be,? unlocked/i,
  unavailable: /unable to locate a device|device was not found|Invalid device/i,
});

export const RESTART = 'Restart the simulator and try again.';

export function noXcode(cause = 'xcrun is not on PATH'): TillerError {
  const message = `Xcode was not found (${cause}). On a Mac, install it and run \`sudo xcode-select -s /Applications/Xcode.app\`. A wdaUrl, the address of a running WebDriverAgent, needs no Xcode.`;
  return new TillerError('xcode_not_found', message);
}

export function notReady({ deviceId, name, kind, state: listed }: AppleDevice, state = listed): TillerError {
  const id = shellQuote(deviceId);
  const error = (code: ErrorCode, problem: string) => new TillerError(code, `${name} ${problem}`, { deviceId, state });
  if (kind === 'simulator' && state !== 'unavailable')
    return error('simulator_not_booted', `is not booted. Run \`xcrun simctl bootstatus ${id} -b\`, which boots it.`);
  const problems: Record<string, [ErrorCode, string]> = {
    unpaired: [
      'device_not_paired',
      `is not paired with this Mac. Unlock it, run \`xcrun devicectl manage pair --device ${id}\`, and tap Trust.`,
    ],
    developerModeOff: [
      'developer_mode_off',
      'has Developer Mode off. Turn it on in Settings > Privacy & Security > Developer Mode, and let it restart.',
    ],
    locked: ['device_locked', 'is locked. Unlock it and try again.'],
  };
  const remedy =
    kind === 'simulator' ? '`xcrun simctl list devices` shows whether it exists' : 'Connect it by cable and unlock it';
  return error(...(problems[state] ?? ['device_unavailable', `can't be reached. ${remedy}.`]));
}

export function notInstalled({ deviceId, name, kind }: AppleDevice, bundleId: string): TillerError {
  const command = kind === 'simulator' ? 'simctl install' : 'devicectl device install app --device';
  const message = `${bundleId} is not installed on ${name}. Check the bundle id, or install it: \`xcrun ${command} ${shellQuote(deviceId)} PATH.app\`.`;
  return new TillerError('app_not_installed', message, { deviceId, bundleId });
}

/** Explains a failure by the device's state where the tool's words allow, and otherwise passes them on. */
export function refusal(said: string, device: AppleDevice | undefined, code: ErrorCode, next: string): TillerError {
  if (/unable to find utility|invalid active developer path/.test(said)) return noXcode(brief(said));
  const state = STATES.find(([, words]) => words.test(said))?.[0];
  if (device && state) return notReady(device, state);
  return new TillerError(code, `Xcode's tool failed (${brief(said) || 'it gave no reason'}). ${next}`);
}

const brief = (said: string) => shorten(collapse(said), 800);
