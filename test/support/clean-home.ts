import { readdirSync, rmSync } from 'node:fs';
import { sharedTest } from './sandbox.ts';

/**
 * Like `sharedTest`, but each test finds a HOME with nothing in it but the config folder, which has no settings and no
 * snapshots. Only the runtime is shared.
 */
export const cleanTest = sharedTest.extend<{ cleanHome: undefined }>({
  cleanHome: [
    async ({ box }, use) => {
      await use(undefined);
      const own = readdirSync(box.home).filter((name) => name !== 'config');
      for (const name of [...own, 'config/settings.json', 'config/data/snapshots'])
        rmSync(box.path(name), { recursive: true, force: true });
    },
    { auto: true },
  ],
});
