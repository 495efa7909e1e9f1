import { Script } from 'node:vm';
import type { ActionOf } from '../../apps/model/actions.ts';
import { untouched } from '../../apps/model/refusals.ts';
import { shorten } from '../../apps/model/text.ts';
import { ProtocolError } from '../../browser/cdp.ts';
import { invalidArgument, messageOf } from '../../core/errors.ts';
import { mapTexts } from '../../core/json.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import type { Attempt } from './attempt.ts';
import { describeException } from './console.ts';

const PING_MS = 1000;
const MAX_VALUE_BYTES = 4 * 1024 * 1024;

const ADVICE: [cause: string, advice: string][] = [
  ['CONNECTION_REFUSED', ' Nothing listens there: start the server first.'],
  ['ABORTED', ' It is a download, which web-events lists, or has no content. The tab stays where it was.'],
  ['CERT', ' For a certificate of your own, add "--ignore-certificate-errors" to the setting browser.args.'],
];

/** Leaving a page is the way out of its dialog, its endless script and its crash. */
async function makeWay({ tab, deadline, warnings }: Attempt): Promise<void> {
  if (tab.crashed) return tab.break(undefined);
  if (tab.dialog) {
    warnings.push({ code: 'dialog_dismissed', message: `The open ${tab.dialog.type} dialog was dismissed.` });
    await deadline.race(tab.session.send('Page.handleJavaScriptDialog', { accept: false }));
    tab.dialog = undefined;
  }
  if (tab.navigating) return;
  const ping = tab.start().then(() => tab.session.send('Runtime.evaluate', { expression: '0' }));
  await deadline
    .within(PING_MS)
    .race(ping)
    .catch(() => tab.session.tell('Runtime.terminateExecution'));
}

export async function navigate(attempt: Attempt, { url }: ActionOf<'navigate'>): Promise<void> {
  const { tab } = attempt;
  await makeWay(attempt);
  tab.traffic.statusOf.delete(tab.frameId);
  const { arrivals } = tab;
  const { errorText, loaderId } = await attempt.send(`loading ${shorten(url, 200)}`, () =>
    tab.session.send('Page.navigate', { url }),
  );
  const statusCode = tab.traffic.statusOf.get(tab.frameId);
  if (errorText && (statusCode ?? 0) < 400) {
    const advice = ADVICE.find(([cause]) => errorText.includes(cause))?.[1] ?? '';
    throw attempt.failed('navigation_failed', `${shorten(url, 200)} did not load (${errorText}).${advice}`);
  }
  if (loaderId) await tab.until(() => tab.arrivals !== arrivals, attempt.deadline);
  attempt.outcome.result = { statusCode };
  if (statusCode && statusCode >= 400)
    attempt.warnings.push({ code: 'http_error', message: `The server answered ${statusCode}.` });
}

export async function traverse(attempt: Attempt, { action }: { action: 'back' | 'forward' | 'reload' }): Promise<void> {
  const { tab } = attempt;
  await makeWay(attempt);
  const { currentIndex, entries } = await attempt.wait(tab.session.send('Page.getNavigationHistory'));
  const entry = entries[currentIndex + { back: -1, forward: 1, reload: 0 }[action]];
  if (!entry) throw untouched('history_boundary', `This tab has no page to go ${action} to.`);
  const { arrivals } = tab;
  await attempt.send(`loading ${shorten(entry.url, 200)}`, () =>
    action === 'reload'
      ? tab.session.send('Page.reload')
      : tab.session.send('Page.navigateToHistoryEntry', { entryId: entry.id }),
  );
  if (!(await tab.until(() => tab.arrivals !== arrivals, attempt.deadline))) throw attempt.deadline.timeout();
  if (tab.unreachable) throw attempt.failed('navigation_failed', `${shorten(entry.url, 200)} did not load.`);
}

export async function answerDialog(attempt: Attempt, { accept, value }: ActionOf<'dialog'>): Promise<void> {
  const { tab } = attempt;
  const { dialog } = tab;
  if (!dialog)
    throw untouched(
      'dialog_not_found',
      'No dialog is open. One that the page draws itself is part of the page: tap its buttons.',
    );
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

export async function evaluate(attempt: Attempt, { script }: ActionOf<'evaluate'>): Promise<void> {
  const { tab, deadline } = attempt;
  const expression = asExpression(script);
  attempt.document = await tab.top(deadline);
  // The browser stops an endless loop just before the call's own time is up.
  const timeout = Math.max(1, deadline.remaining - 200);
  const request = { expression, awaitPromise: true, returnByValue: true, userGesture: true, timeout };
  const { result, exceptionDetails } = await attempt
    .send('running the script', () => tab.session.send('Runtime.evaluate', request))
    .catch((error) => {
      throw error instanceof ProtocolError
        ? attempt.failed('evaluation_failed', `The script ran, and gave no value. ${error.message}`)
        : error;
    });
  if (exceptionDetails)
    throw attempt.failed('evaluation_failed', `The script threw ${shorten(describeException(exceptionDetails), 2000)}`);
  const value: unknown = result.value ?? result.unserializableValue ?? null;
  if (JSON.stringify(value).length > MAX_VALUE_BYTES) {
    throw attempt.failed(
      'evaluation_failed',
      `The script ran, and its value is larger than ${MAX_VALUE_BYTES} bytes. Return less.`,
    );
  }
  // The page, or this script, may have filled a password in with no event.
  await tab.askEach('reportPasswords', deadline);
  attempt.outcome.result = { result: mapTexts(value, (text) => hostPasswords.maskText(text, 'data')) };
}
