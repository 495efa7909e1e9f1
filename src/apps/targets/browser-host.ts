import { TillerError } from '../../core/errors.ts';
import type { Mirrored } from '../model/mirror.ts';
import type { Provider } from '../model/provider.ts';
import type { Host, HostKind } from './host.ts';

export type BrowserHost = Host<Provider & Mirrored>;

const ENDS = {
  lost: ['browser_lost', 'The browser crashed or was closed. Open another with web-open.'],
  hung: [
    'host_unresponsive',
    "The browser's host process hung, and was ended with its browser. Open another with web-open.",
  ],
  closed: ['session_closed', 'The browser was closed.'],
} as const;

export const BROWSER_HOST: HostKind<Provider & Mirrored> = {
  command: ['host.cjs'],
  farewell: { operation: 'close' },
  error: (how) => new TillerError(ENDS[how][0], ENDS[how][1]),
};
