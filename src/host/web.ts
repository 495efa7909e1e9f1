import type { MirrorProvider } from '../apps/model/mirror.ts';
import type { Provider } from '../apps/model/provider.ts';
import { WebProvider } from '../providers/web/provider.ts';
import { serve } from './serve.ts';

/** Calls that the browser's end has failed get this long to say so. */
const EXIT_DELAY_MS = 50;

serve<keyof (Provider & MirrorProvider)>(new WebProvider(() => setTimeout(() => process.exit(0), EXIT_DELAY_MS)));
