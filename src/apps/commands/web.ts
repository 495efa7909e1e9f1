import { z } from 'zod';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { pageUrl } from '../model/actions.ts';
import { timeoutOf } from '../targets/steps.ts';
import { pageAction, scrollPage, stepCommand } from './screen/actions.ts';
import { page } from './screen/address.ts';
import { observe, readDom, readStream, screenshot, wait } from './screen/reads.ts';

const navigate = stepCommand(page, {
  name: 'web-navigate',
  summary: 'Load a URL, go back or forward, or reload.',
  details: "It is also the way out of a page's dialog, endless script or crash.",
  input: {
    url: pageUrl.optional(),
    history: z.enum(['back', 'forward', 'reload']).optional().describe('In place of url.'),
  },
  defaultTimeoutMs: timeoutOf('navigate'),
  policy: {},
  step({ url, history }) {
    if (url !== undefined && history) throw invalidArgument('history', 'give url or history, not both.');
    if (history) return { action: history };
    if (url === undefined) throw missingArgument('url');
    return { action: 'navigate', url };
  },
});

export const webPageCommands = [
  observe(page, 'web-observe', 'Give what is on screen, or search or page through the whole page, in at most 12 KB.'),
  readDom(page, 'web-dom', "Give the page's text, and its controls with their attributes."),
  wait(page, 'web-wait', 'Wait until an element or a text is there, enabled or gone, or the URL holds a text.'),
  screenshot(page, 'web-screenshot', 'Save a PNG of the window, the whole page or one element.'),
  navigate,
  pageAction(page, 'web-click', 'Click one element or a point, with real mouse events.', 'tap'),
  pageAction(page, 'web-input', "Replace a field's text, or type at the caret, and read it back.", 'inputText'),
  pageAction(page, 'web-key', 'Press a key or a chord, in one element or wherever the focus is.', 'pressKey'),
  pageAction(page, 'web-select', 'Choose options in a select element or an ARIA list.', 'select'),
  pageAction(page, 'web-hover', 'Rest the pointer on an element or a point.', 'hover'),
  pageAction(page, 'web-drag', 'Drag from an element or a point to another, or by a distance.', 'drag'),
  pageAction(page, 'web-upload', 'Give files to a file input, or to a control that asks for them.', 'upload'),
  pageAction(page, 'web-download', 'Click an element, and wait for the file that it downloads.', 'download'),
  pageAction(page, 'web-dialog', 'Answer an alert, confirm, prompt or beforeunload dialog.', 'dialog'),
  pageAction(page, 'web-eval', "Run JavaScript in the page's top frame, and give its value.", 'evaluate'),
  scrollPage(
    page,
    'web-scroll',
    'Bring an element into view, scroll the page, or turn the wheel over an element or a point.',
  ),
  readStream(page, 'logs', "Read the page's console and its uncaught errors."),
  readStream(page, 'network', "Read the page's requests, with their headers and bodies."),
  readStream(page, 'state', "Read the page's local storage, session storage and cookies, as they are now."),
  readStream(page, 'events', "Read the tab's navigations, dialogs, downloads and new tabs."),
];
