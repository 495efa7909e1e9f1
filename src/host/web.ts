// An app host: one process for one browser, so that its hangs and crashes cost nobody a shell.
import type { Mirrored } from '../apps/model/mirror.ts';
import type { Provider } from '../apps/model/provider.ts';
import { WebProvider } from '../providers/web/provider.ts';
import { pageSource, serve } from './serve.ts';

/** Calls that the browser's end has failed get this long to say so. */
const LAST_WORDS_MS = 50;

serve<keyof (Provider & Mirrored)>(
  new WebProvider(pageSource(), () => setTimeout(() => process.exit(0), LAST_WORDS_MS)),
);
