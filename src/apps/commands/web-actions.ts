import { z } from 'zod';
import { invalidArgument, missingArgument } from '../../core/arguments.ts';
import { ACTIONS, type ActionName, pageUrl } from '../contract/actions.ts';
import { type AppCommand, operation, type Permission } from '../contract/command.ts';
import { timeoutOf } from '../hosts/steps.ts';
import { actionRow, perform, timeoutMs } from './rows.ts';
import { page, session, WEB } from './web-address.ts';

const ROWS: [name: string, action: ActionName, summary: string, permission?: Permission][] = [
  ['web-click', 'tap', 'Click one element, with real mouse events.'],
  ['web-input', 'inputText', "Replace a field's text, and read it back."],
  ['web-key', 'pressKey', 'Press a key or a chord, in one element or wherever the focus is.'],
  ['web-select', 'select', 'Choose options in a select element.'],
  ['web-hover', 'hover', 'Rest the pointer on an element.'],
  ['web-drag', 'drag', 'Drag an element onto another, or by a distance.'],
  ['web-upload', 'upload', 'Give files to a file input, or to a control that asks for them.'],
  ['web-download', 'download', 'Click an element, and wait for the file that it downloads.'],
  ['web-dialog', 'dialog', 'Answer an alert, confirm, prompt or beforeunload dialog.'],
  ['web-eval', 'evaluate', "Run JavaScript in the page's top frame, and give its value.", 'app.test'],
];

/** The single command for each action that has one of its own. */
export const WEB_COMMAND_OF = new Map(ROWS.map(([name, action]) => [action, name]));

const scroll: AppCommand = {
  ...WEB,
  name: 'web-scroll',
  summary: 'Bring an element into view, or scroll the page or a pane by a distance.',
  stream: 'tree',
  operations: {
    '': operation({
      mutation: true,
      permission: 'app.interact',
      input: {
        ...page.ids,
        mode: z.enum(['into-view', 'by']).optional().describe('Default: by when a distance is given.'),
        ...ACTIONS.scrollBy,
        timeoutMs: timeoutMs(timeoutOf('scroll')),
      },
      handle(args, context) {
        const {
          selector,
          deltaX,
          deltaY,
          mode = deltaX === undefined && deltaY === undefined ? 'into-view' : 'by',
        } = args;
        if (mode === 'by')
          return perform(page.place(args, context), { action: 'scrollBy', selector, deltaX, deltaY }, args, context);
        if (!selector) throw missingArgument('selector');
        return perform(page.place(args, context), { action: 'scroll', selector }, args, context);
      },
    }),
  },
};

const navigate: AppCommand = {
  ...WEB,
  name: 'web-navigate',
  summary: 'Load a URL, go back or forward, or reload.',
  details: "It is also the way out of a page's dialog, endless script or crash.",
  stream: 'tree',
  operations: {
    '': operation({
      mutation: true,
      permission: 'app.interact',
      input: {
        ...session.ids,
        url: pageUrl.optional(),
        history: z.enum(['back', 'forward', 'reload']).optional().describe('In place of url.'),
        timeoutMs: timeoutMs(timeoutOf('navigate')),
      },
      handle(args, context) {
        const { url, history } = args;
        if (url !== undefined && history) throw invalidArgument('history', 'give url or history, not both.');
        if (history) return perform(session.place(args, context), { action: history }, args, context);
        if (url === undefined) throw missingArgument('url');
        return perform(session.place(args, context), { action: 'navigate', url }, args, context);
      },
    }),
  },
};

export const webActions: AppCommand[] = [
  navigate,
  ...ROWS.map(([name, action, summary, permission]) => ({
    ...WEB,
    name,
    summary,
    stream: action === 'evaluate' ? 'evaluation' : 'tree',
    operations: { '': actionRow(page, action, permission) },
  })),
  scroll,
];
