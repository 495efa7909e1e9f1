import { join } from 'node:path';
import type { runDemo as RunDemo } from '../demo/main.ts';
import type { CliDriver } from './context.ts';

export const demo: CliDriver = ({ headless }, { dist, config, json }) => {
  // A bundle of its own, so that no other command pays for loading the MCP client.
  const { runDemo }: { runDemo: typeof RunDemo } = require(join(dist, 'demo.cjs'));
  return runDemo({
    tiller: [process.execPath, join(dist, 'tiller.cjs')],
    example: join(dist, '../examples/shop'),
    settingsFile: config.settings,
    headless: headless === true,
    json,
  });
};
