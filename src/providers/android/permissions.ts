import type { Attempt } from '../../apps/model/attempt.ts';
import type { AndroidTasks, TaskRequest } from '../../apps/model/device.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { notInstalled } from './packages.ts';
import type { Phone } from './phone.ts';
import { sh } from './shell.ts';

type PermissionRequest = TaskRequest<AndroidTasks['permission']>;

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

export async function permissionState(phone: Phone, request: PermissionRequest, deadline: Deadline) {
  const { view: app, permission, userId } = request;
  const { stdout } = await phone.run(sh`dumpsys package ${app}`, deadline);
  if (!stdout.includes(`Package [${app}]`)) throw notInstalled(app);
  const state = parsePermission(stdout, permission, userId);
  if (state) return { packageName: app, permission, userId, ...state };
  const message = `${app} does not ask for ${permission} in its manifest, so it can't have it.`;
  throw new TillerError('permission_not_requested', message, { field: 'permission' });
}

/** Grants or revokes it, and reads it back, since some devices ignore the command without a word. */
export async function changePermission(phone: Phone, attempt: Attempt, asked: PermissionRequest, change: string) {
  const { view: app, permission, userId } = asked;
  const before = await permissionState(phone, asked, attempt.deadline);
  const words = ['--user', userId, app, permission];
  await phone.change(attempt, `changing ${permission}`, sh`pm ${change} ${words}`, 'permission_change_denied');
  // With these flags left, the app could never show its prompt again. Android before 13 has no such command.
  if (change === 'revoke')
    await phone.run(sh`pm clear-permission-flags ${words} user-set user-fixed`, attempt.deadline);
  const after = await permissionState(phone, asked, attempt.deadline);
  if (after.granted === (change === 'grant')) return { ...after, wasGranted: before.granted, verified: true };
  const message = `The device took the ${change}, and ${permission} is as it was. Some makers refuse this unless a developer option allows it.`;
  throw new TillerError('permission_change_denied', message, { granted: after.granted });
}
