import { Deadline } from '../../core/deadline.ts';
import { announcedUrl, type Endpoint } from '../flutter/endpoint.ts';
import { mainProcess } from './packages.ts';
import type { Phone } from './phone.ts';
import { sh } from './shell.ts';

const DIAL_MS = 5000;

/** The Dart VM service that the app's present process has announced in logcat, if that is still there. */
export async function findVmService(phone: Phone, app: string, deadline: Deadline): Promise<Endpoint | undefined> {
  const pid = await mainProcess(phone, app, deadline);
  const url = announcedUrl((await phone.run(sh`logcat -d --pid=${pid} -s flutter`, deadline)).stdout);
  return url ? { url, open: () => phone.dial(`tcp:${new URL(url).port}`, new Deadline(DIAL_MS)) } : undefined;
}
