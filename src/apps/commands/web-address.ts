import { z } from 'zod';
import { webIds } from '../contract/target.ts';
import type { Addressing } from './rows.ts';

/** With this, a target can be spread into a command's arguments as it is. */
const platform = z.literal('web').optional();

const pageIds = { platform, ...webIds };
const sessionIds = { ...pageIds, runtimeEpoch: webIds.runtimeEpoch.optional() };

/** For commands that read or touch what a page shows. */
export const page: Addressing<typeof pageIds> = { ids: pageIds, place: (ids, { apps }) => apps.browsers.place(ids) };

/** For commands that manage a browser. */
export const session: Addressing<typeof sessionIds> = {
  ids: sessionIds,
  place: (ids, { apps }) => apps.browsers.place(ids),
};

export const WEB = { domain: 'web', platform: 'web' } as const;
