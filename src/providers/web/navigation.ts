import { Script } from 'node:vm';
import type { ActionOf } from '../../apps/model/actions.ts';
import { Answered } from '../../apps/model/attempt.ts';
import { shorten } from '../../apps/model/text.ts';
import { ProtocolError } from '../../browser/cdp.ts';
import { invalidArgument, messageOf, TillerError } from '../../core/errors.ts';
import { mapTexts } from '../../core/json.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import { describeException } from './console.ts';
import type { TabAction } from './tab-action.ts';

const PING_MS = 1000;
const MAX_VALUE_BYTES = 4 * 1024 * 1024;

const ADVICE: [cause: string, advice: string][] = [
  ['CONNECTION_REFUSED', ' Nothing listens there: start the server first.'],
  ['ABORTED', ' It is a download, which web-events lists, has no content, or was stopped. The tab stays where it was.'],
  ['CERT', ' For a certificate of your own, add "--ignore-certificate-errors" to the setting browser.args.'],
];

/** Leaving a page is the way out of its dialog, its endless script and its crash. */
async function unblock(attempt: TabAction): Promise<void> {
  const { tab, deadline } = attempt;
  if (tab.crashed) return tab.break(undefined);
  if (tab.dialog) {
    attempt.warn('dialog_dismissed', `The open ${tab.dialog.type} dialog was dismissed.`);
    await deadline.race(tab.session.send('Page.handleJavaScriptDialog', { accept: false }));
    tab.dialog = undefined;
  }
  if (tab.navigating) return;
  const ping = tab.start().then(() => tab.session.send('Runtime.evaluate', { expression: '0' }));
  if (!(await deadline.tryWithin(PING_MS, ping))) tab.session.tell('Runtime.terminateExecution');
}

export async function navigate(attempt: TabAction, { url }: ActionOf<'navigate'>): Promise<void> {
  const { tab, browser } = attempt;
  if (browser.confined) await attempt.deadline.race(browser.confined.pages.offer(url));
  await unblock(attempt);
  tab.traffic.statusOf.delete(tab.frameId);
  const { arrivals } = tab;
  const { errorText, loaderId } = await attempt.send(`loading ${shorten(url, 200)}`, () =>
    tab.session.send('Page.navigate', { url }),
  );
  const statusCode = tab.traffic.statusOf.get(tab.frameId);
  if (errorText && (statusCode ?? 0) < 400) {
    const advice = ADVICE.find(([cause]) => errorText.includes(cause))?.[1] ?? '';
    throw new Answered('navigation_failed', `${shorten(url, 200)} did not load (${errorText}).${advice}`);
  }
  if (loaderId) await tab.until(() => tab.arrivals !== arrivals || tab.isInterrupted, attempt.deadline);
  attempt.outcome.result = { statusCode };
  if (statusCode && statusCode >= 400) attempt.warn('http_error', `The server answered ${statusCode}.`);
}

export async function traverse(
  attempt: TabAction,
  { action }: { action: 'back' | 'forward' | 'reload' },
): Promise<void> {
  const { tab } = attempt;
  await unblock(attempt);
  const { currentIndex, entries } = await attempt.wait(tab.session.send('Page.getNavigationHistory'));
  const entry = entries[currentIndex + { back: -1, forward: 1, reload: 0 }[action]];
  if (!entry) throw new TillerError('history_boundary', `This tab has no page to go ${action} to.`);
  const { arrivals } = tab;
  await attempt.send(`loading ${shorten(entry.url, 200)}`, () =>
    action === 'reload'
      ? tab.session.send('Page.reload')
      : tab.session.send('Page.navigateToHistoryEntry', { entryId: entry.id }),
  );
  const hasArrived = () => tab.arrivals !== arrivals;
  if (!(await tab.until(() => hasArrived() || tab.isInterrupted, attempt.deadline))) throw attempt.deadline.timeout();
  if (tab.unreachable || !hasArrived())
    throw new Answered('navigation_failed', `${shorten(entry.url, 200)} did not load.`);
}

export async function answerDialog(attempt: TabAction, { accept, value }: ActionOf<'dialog'>): Promise<void> {
  const { tab } = attempt;
  const { dialog } = tab;
  if (!dialog) {
    const message = 'No dialog is open. One that the page draws itself is part of the page: tap its buttons.';
    throw new TillerError('dialog_not_found', message);
  }
  tab.dialog = undefined;
  attempt.outcome.result = { dialog };
  const promptText = value ?? dialog.defaultValue;
  await attempt.send('answering the dialog', () =>
    tab.session.send('Page.handleJavaScriptDialog', { accept, promptText }),
  );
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

export async function evaluate(attempt: TabAction, { script }: ActionOf<'evaluate'>): Promise<void> {
  const { tab, deadline } = attempt;
  const expression = asExpression(script);
  attempt.document = await tab.top(deadline);
  // The browser stops an endless loop just before the call's own time is up.
  const timeout = Math.max(1, deadline.remaining - 200);
  const request = { expression, awaitPromise: true, returnByValue: true, userGesture: true, timeout };
  const failed = (how: string) => new Answered('evaluation_failed', `The script ${how}`);
  const { result, exceptionDetails } = await attempt
    .send('running the script', () => tab.session.send('Runtime.evaluate', request))
    .catch((error) => {
      throw error instanceof ProtocolError ? failed(`ran, and gave no value. ${error.message}`) : error;
    });
  if (exceptionDetails) throw failed(`threw ${shorten(describeException(exceptionDetails), 2000)}`);
  const value: unknown = result.value ?? result.unserializableValue ?? null;
  if (JSON.stringify(value).length > MAX_VALUE_BYTES)
    throw failed(`ran, and its value is larger than ${MAX_VALUE_BYTES} bytes. Return less.`);
  // The page, or this script, may have filled a password in with no event.
  await tab.askEach('reportPasswords', deadline);
  attempt.outcome.result = { result: mapTexts(value, (text) => hostPasswords.maskText(text, 'data')) };
}
