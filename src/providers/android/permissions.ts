import type { Attempt } from '../../apps/model/attempt.ts';
import type { AndroidTasks } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import type { AndroidApp } from './app.ts';
import { sh } from './shell.ts';

type PermissionRequest = AndroidTasks['permission'];

/** One permission in the text of `dumpsys package`, or undefined if the app doesn't ask for it. */
export function parsePermission(dump: string, permission: string, userId: number) {
  let [user, isRequested]: [number | undefined, boolean] = [undefined, false];
  // An updated system app is listed once more, as it left the factory.
  for (const line of dump.split('Hidden system packages:')[0]?.split('\n') ?? []) {
    const words = line.trim();
    const heading = /^User (\d+):/.exec(words);
    if (heading) user = Number(heading[1]);
    else if (words === 'install permissions:') user = undefined;
    if (words.split(/[:,]/)[0] !== permission) continue;
    isRequested = true;
    const granted = /\bgranted=(true|false)/.exec(words)?.[1];
    if (!granted || (user ?? userId) !== userId) continue;
    const flags = /flags=\[(.*?)\]/.exec(words)?.[1]?.match(/\w+/g) ?? [];
    return { granted: granted === 'true', flags, runtime: user !== undefined };
  }
  return isRequested ? { granted: false, flags: [], runtime: true } : undefined;
}

export async function permissionState(app: AndroidApp, { permission, userId }: PermissionRequest, deadline: Deadline) {
  const dump = await app.packageDump(deadline);
  if (!dump) throw app.notInstalled();
  const state = parsePermission(dump, permission, userId);
  if (state) return { packageName: app.name, permission, userId, ...state };
  const message = `${app.name} does not ask for ${permission} in its manifest, so it can't have it.`;
  throw new TillerError('permission_not_requested', message, { field: 'permission' });
}

/** Grants or revokes it, and reads it back, since some devices ignore the command without a word. */
export async function changePermission(app: AndroidApp, attempt: Attempt, asked: PermissionRequest, change: string) {
  const { permission, userId } = asked;
  const before = await permissionState(app, asked, attempt.deadline);
  const words = ['--user', userId, app.name, permission];
  await app.phone.change(attempt, `changing ${permission}`, sh`pm ${change} ${words}`, 'permission_change_denied');
  // With these flags left, the app could never show its prompt again. Android before 13 has no such command.
  if (change === 'revoke')
    await app.phone.run(sh`pm clear-permission-flags ${words} user-set user-fixed`, attempt.deadline);
  const after = await permissionState(app, asked, attempt.deadline);
  if (after.granted === (change === 'grant')) return { ...after, wasGranted: before.granted, verified: true };
  const message = `The device took the ${change}, and ${permission} is as it was. Some makers refuse this unless a developer option allows it.`;
  throw new TillerError('permission_change_denied', message, { granted: after.granted });
}

export async function setAppOp(app: AndroidApp, attempt: Attempt, { op, mode }: AndroidTasks['appop']) {
  await app.assertInstalled(attempt.deadline);
  await app.phone.change(attempt, `setting ${op}`, sh`appops set ${app.name} ${op} ${mode}`, 'appop_change_denied');
  const text = await app.phone.read(sh`appops get ${app.name} ${op}`, attempt.deadline);
  // A mode for the whole uid comes first, and overrules the package's.
  const actual = /^(?:Uid mode: )?\w+: (\w+)/m.exec(text)?.[1] ?? /Default mode: (\w+)/.exec(text)?.[1];
  if (mode === 'default' || actual === undefined || actual === mode)
    return { packageName: app.name, op, mode, verified: actual === mode };
  const message = `${op} was set to ${mode}, and the device has it as ${actual}. An app-op that belongs to a permission follows that permission.`;
  throw new TillerError('appop_change_denied', message, { actual });
}
