import { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { announcedUrl, type Endpoint } from '../flutter/app.ts';
import { processesOf } from './packages.ts';
import type { Phone } from './phone.ts';
import { sh } from './shell.ts';

const DIAL_MS = 5000;

/** The Dart VM service that the app's present process has announced in logcat, if that is still there. */
export async function findVmService(phone: Phone, app: string, deadline: Deadline): Promise<Endpoint | undefined> {
  const main = (await processesOf(phone, app, deadline)).find(({ name }) => name === app);
  if (!main) throw new TillerError('app_process_not_found', `${app} is not running. launch-app starts it.`);
  const url = announcedUrl((await phone.run(sh`logcat -d --pid=${main.pid} -s flutter`, deadline)).stdout);
  return url ? { url, open: () => phone.dial(`tcp:${new URL(url).port}`, new Deadline(DIAL_MS)) } : undefined;
}
