// Android stand-ins with a real browser, or a real Dart VM, behind their app.
import { DartApp } from '../dart.ts';
import type { Lab } from '../lab.ts';
import { needs } from '../needs.ts';
import { Site } from '../site.ts';
import { TODOMVC } from '../web.ts';
import { LOGIN_PAGE, loginApp } from './app.ts';

type Context = Parameters<typeof needs>[0];

export async function webView(lab: Lab, context: Context) {
  needs(context, 'chromium');
  const site = lab.own(await Site.start(TODOMVC));
  const { app, phone, handset } = await lab.android();
  await phone.openWebView(app.id, site.page(LOGIN_PAGE));
  const page = handset.through('h5');
  await page.bridge.call('wait-for', { target: page.target, targetText: 'Sign in' });
  return { site, phone, handset: page };
}

export async function flutter(lab: Lab, context: Context) {
  needs(context, 'dart');
  const dart = lab.own(await DartApp.start(lab.box.home));
  const { app, phone, handset } = await lab.android(loginApp(), { flutter: true });
  phone.ports.set(dart.port, dart.port);
  phone.log('I', 'flutter', dart.announcement);
  return { app, dart, handset: handset.through('flutter') };
}
