import { z } from 'zod';
import { invalidArgument, missingArgument } from '../../core/errors.ts';
import { ACTIONS, type ActionName, pageUrl } from '../model/actions.ts';
import { timeoutOf } from '../targets/steps.ts';
import { captureRow } from './captures.ts';
import { domRow, observeRow, screenshotRow, waitRow } from './reads.ts';
import { type Addressing, actionRow, commandsIn, pageRef, type Row, stepRow } from './rows.ts';
import { page, session } from './web-address.ts';

const ACTION_ROWS: [name: string, summary: string, action: ActionName][] = [
  ['web-click', 'Click one element, with real mouse events.', 'tap'],
  ['web-input', "Replace a field's text, and read it back.", 'inputText'],
  ['web-key', 'Press a key or a chord, in one element or wherever the focus is.', 'pressKey'],
  ['web-select', 'Choose options in a select element.', 'select'],
  ['web-hover', 'Rest the pointer on an element.', 'hover'],
  ['web-drag', 'Drag an element onto another, or by a distance.', 'drag'],
  ['web-upload', 'Give files to a file input, or to a control that asks for them.', 'upload'],
  ['web-download', 'Click an element, and wait for the file that it downloads.', 'download'],
  ['web-dialog', 'Answer an alert, confirm, prompt or beforeunload dialog.', 'dialog'],
  ['web-eval', "Run JavaScript in the page's top frame, and give its value.", 'evaluate'],
];

/** The single command for each action that has one of its own. */
export const WEB_COMMAND_OF = new Map<string, string>(ACTION_ROWS.map(([name, , action]) => [action, name]));

export function pageScrollRow<Ids extends z.ZodRawShape>(addressing: Addressing<Ids>) {
  const mode = z.enum(['into-view', 'by']).optional().describe('Default: by when a distance is given.');
  const fields = { mode, ...ACTIONS.scrollBy, expectedPage: pageRef.optional() };
  return stepRow(addressing, fields, ({ selector, deltaX, deltaY, mode }) => {
    if (mode ? mode === 'by' : (deltaX ?? deltaY) !== undefined)
      return { action: 'scrollBy', selector, deltaX, deltaY };
    if (!selector) throw missingArgument('selector');
    return { action: 'scroll', selector };
  });
}

const navigate = stepRow(
  session,
  { url: pageUrl.optional(), history: z.enum(['back', 'forward', 'reload']).optional().describe('In place of url.') },
  ({ url, history }) => {
    if (url !== undefined && history) throw invalidArgument('history', 'give url or history, not both.');
    if (history) return { action: history };
    if (url === undefined) throw missingArgument('url');
    return { action: 'navigate', url };
  },
  { limitMs: timeoutOf('navigate') },
);

export const webPages = commandsIn('web', [
  [
    'web-observe',
    'Give what is on screen, or search or page through the whole page, in at most 12 KB.',
    observeRow(page),
  ],
  ['web-dom', "Give the page's text, and its controls with their attributes.", domRow(page)],
  ['web-wait', 'Wait until an element or a text is there, enabled or gone, or the URL holds a text.', waitRow(page)],
  ['web-screenshot', 'Save a PNG of the window, the whole page or one element.', screenshotRow(session)],
  [
    'web-navigate',
    'Load a URL, go back or forward, or reload.',
    navigate,
    "It is also the way out of a page's dialog, endless script or crash.",
  ],
  ...ACTION_ROWS.map(([name, summary, action]): [string, string, Row] => [name, summary, actionRow(page, action)]),
  ['web-scroll', 'Bring an element into view, or scroll the page or a pane by a distance.', pageScrollRow(page)],
  ['web-logs', "Read the page's console and its uncaught errors.", captureRow(page, 'logs')],
  ['web-network', "Read the page's requests, with their headers and bodies.", captureRow(page, 'network')],
  [
    'web-state',
    "Read the page's local storage, session storage and cookies, as they are now.",
    captureRow(page, 'state'),
  ],
  ['web-events', "Read the tab's navigations, dialogs, downloads and new tabs.", captureRow(page, 'events')],
]);
