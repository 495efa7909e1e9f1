import { Script } from 'node:vm';
import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import { shorten } from '../../apps/model/text.ts';
import { ProtocolError } from '../../browser/cdp.ts';
import { invalidArgument, messageOf, TillerError } from '../../core/errors.ts';
import { mapTexts } from '../../core/json.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { takeCredentials } from './conditions/actions.ts';
import { describeException } from './console.ts';
import type { TabAction } from './tab-action.ts';

const PING_MS = 1000;
const MAX_VALUE_BYTES = 4 * 1024 * 1024;

const ADVICE: [cause: string, advice: string][] = [
  ['CONNECTION_REFUSED', ' Nothing listens there: start the server first.'],
  ['ABORTED', ' It is a download, which web-events lists, has no content, or was stopped. The tab stays where it was.'],
  ['BLOCKED_BY_CLIENT', ' A block rule stops it, which the action unmock removes.'],
  ['INTERNET_DISCONNECTED', ' The browser is offline. If that is emulated, emulate with offline:false ends it.'],
  ['CERT', ' For a certificate of your own, add "--ignore-certificate-errors" to the setting browser.args.'],
];

/** Leaving a page is the way out of its dialog, its endless script and its crash. */
async function unblock(call: TabAction): Promise<void> {
  const { tab, deadline } = call;
  if (tab.crashed) return tab.setFailure(undefined);
  if (tab.dialog) {
    call.warn('dialog_dismissed', `The open ${tab.dialog.type} dialog was dismissed.`);
    await deadline.race(tab.session.send('Page.handleJavaScriptDialog', { accept: false }));
    tab.dialog = undefined;
  }
  if (tab.navigating) return;
  // An app that keeps its document goes on in it.
  call.document = tab.frames.all.find(({ frameId }) => frameId === tab.frameId);
  const ping = tab.start().then(() => tab.session.send('Runtime.evaluate', { expression: '0' }));
  if (!(await deadline.tryWithin(PING_MS, ping))) tab.session.tell('Runtime.terminateExecution');
}

export async function navigate(call: TabAction, step: ActionOf<'navigate'>): Promise<void> {
  const { tab, browser } = call;
  const { confined } = browser.options;
  if (confined) await call.deadline.race(confined.offer(step.url));
  await unblock(call);
  const url = await takeCredentials(call, step.url);
  tab.network.statusOf.delete(tab.frameId);
  const { arrivals } = tab;
  const { errorText, loaderId } = await call.input(`loading ${shorten(url, 200)}`, 'Page.navigate', { url });
  const statusCode = tab.network.statusOf.get(tab.frameId);
  if (errorText && (statusCode ?? 0) < 400) {
    const advice = ADVICE.find(([cause]) => errorText.includes(cause))?.[1] ?? '';
    throw new Answered('navigation_failed', `${shorten(url, 200)} did not load (${errorText}).${advice}`);
  }
  if (loaderId) await call.until(() => tab.arrivals !== arrivals || tab.isInterrupted);
  call.outcome.result = { statusCode };
  if (statusCode && statusCode >= 400) call.warn('http_error', `The server answered ${statusCode}.`);
}

export async function traverse(call: TabAction, { action }: ActionOf<'back' | 'forward' | 'reload'>): Promise<void> {
  const { tab } = call;
  // The browser answers this for a page that is stuck too, so a refusal leaves the page and its dialog as they are.
  const { currentIndex, entries } = await call.deadline.race(tab.session.send('Page.getNavigationHistory'));
  const entry = entries[currentIndex + { back: -1, forward: 1, reload: 0 }[action]];
  if (!entry) throw new TillerError('history_boundary', `This tab has no page to go ${action} to.`);
  await unblock(call);
  const { arrivals } = tab;
  const shown = shorten(entry.url, 200);
  if (action === 'reload') await call.input(`loading ${shown}`, 'Page.reload');
  else await call.input(`loading ${shown}`, 'Page.navigateToHistoryEntry', { entryId: entry.id });
  const hasArrived = () => tab.arrivals !== arrivals;
  if (!(await call.until(() => hasArrived() || tab.isInterrupted))) throw call.deadline.timeout();
  if (!hasArrived() || (tab.unreachable && !tab.challenge))
    throw new Answered('navigation_failed', `${shown} did not load.`);
}

export async function answerDialog(call: TabAction, { accept, value }: ActionOf<'dialog'>): Promise<void> {
  const { tab } = call;
  const { dialog } = tab;
  if (!dialog) {
    const message = 'No dialog is open. One that the page draws itself is part of the page: tap its buttons.';
    throw new TillerError('dialog_not_found', message);
  }
  tab.dialog = undefined;
  call.outcome.result = { dialog };
  const promptText = value ?? dialog.defaultValue;
  await call.input('answering the dialog', 'Page.handleJavaScriptDialog', { accept, promptText });
}

/** The script as one expression: it may be an expression, statements, or a function's body. */
function asExpression(script: string): string {
  const forms = [
    `(async () => (\n${script}\n))().then((value) => typeof value === 'function' ? value() : value)`,
    `{\n${script}\n}`,
    `(async () => {\n${script}\n})()`,
  ];
  let problem = '';
  for (const form of forms) {
    try {
      new Script(form);
      return form;
    } catch (error) {
      problem = messageOf(error);
    }
  }
  throw invalidArgument('script', `is not JavaScript (${problem}).`);
}

export async function evaluate(call: TabAction, { script }: ActionOf<'evaluate'>): Promise<void> {
  const expression = asExpression(script);
  call.document = await call.top();
  // The browser stops an endless loop just before the call's own time is up.
  const timeout = Math.max(1, call.deadline.remaining - 200);
  const request = { expression, awaitPromise: true, returnByValue: true, userGesture: true, timeout };
  const failed = (how: string) => new Answered('evaluation_failed', `The script ${how}`);
  const running = call.input('running the script', 'Runtime.evaluate', request);
  const { result, exceptionDetails } = await running.catch((error) => {
    throw error instanceof ProtocolError ? failed(`ran, and gave no value. ${error.message}`) : error;
  });
  if (exceptionDetails) throw failed(`threw ${shorten(describeException(exceptionDetails), 2000)}`);
  const value: unknown = result.value ?? result.unserializableValue ?? null;
  if (JSON.stringify(value).length > MAX_VALUE_BYTES)
    throw failed(`ran, and its value is larger than ${MAX_VALUE_BYTES} bytes. Return less.`);
  // The page, or this script, may have filled a password in with no event.
  await call.askEach('reportPasswords');
  call.outcome.result = { result: mapTexts(value, (text) => hostPasswords.maskText(text, 'data')) };
}
