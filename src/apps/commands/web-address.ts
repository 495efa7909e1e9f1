import { z } from 'zod';
import { webIds } from '../model/target.ts';
import type { AppContext } from './define.ts';
import type { Addressing, Args } from './rows.ts';

/** With this, a target can be spread into a command's arguments as it is. */
const platform = z.literal('web').optional();

const pageIds = { platform, ...webIds };
const sessionIds = { ...pageIds, runtimeEpoch: webIds.runtimeEpoch.optional() };

const place = (ids: Args<typeof sessionIds>, { apps }: AppContext) => apps.browsers.handle(ids);

/** For commands that read or touch what a page shows. */
export const page: Addressing<typeof pageIds> = { platform: 'web', ids: pageIds, place };

/** For commands that manage a browser. */
export const session: Addressing<typeof sessionIds> = { platform: 'web', ids: sessionIds, place };

export const WEB = { domain: 'web', platform: 'web' } as const;
