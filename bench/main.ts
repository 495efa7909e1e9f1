import { availableParallelism, cpus, type } from 'node:os';
import { firstScreens, wholeJobs } from './jobs.ts';
import type { Result } from './measure.ts';
import { memory } from './memory.ts';
import { phoneTap } from './phone.ts';
import { Scratch } from './scratch.ts';
import { search } from './search.ts';
import { goalComparison, snapshot } from './snapshot.ts';
import { cliStart, guardStart, mcpStart } from './start-up.ts';
import { tasks } from './tasks.ts';
import { echo, millionLines } from './terminal.ts';
import { lineClick, tableClick, tableGrowth, todoClick } from './web.ts';
import { thirtyBlocks, windowEcho, windowFlood, windowOutput } from './window.ts';

const ROWS = {
  echo,
  lines: millionLines,
  tasks,
  search,
  'mcp-start': mcpStart,
  'cli-start': cliStart,
  guard: guardStart,
  'web-line': lineClick,
  'web-todo': todoClick,
  'web-table': tableClick,
  'web-growth': tableGrowth,
  screens: firstScreens,
  jobs: wholeJobs,
  phone: phoneTap,
  'window-output': windowOutput,
  'window-flood': windowFlood,
  'window-echo': windowEcho,
  'window-blocks': thirtyBlocks,
  snapshot,
  goal: goalComparison,
  memory,
};

const wanted = process.argv[2] ?? '';
const line = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

console.log(`${type()}, ${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
line('Work', 'Tiller', 'Beside', 'Result', 'Target');
line('---', '---', '---', '---', '---');
for (const [name, row] of Object.entries(ROWS)) {
  if (!name.includes(wanted)) continue;
  const scratch = new Scratch();
  const results: Result[] = await row(scratch).finally(() => scratch.dispose());
  for (const { work, tiller, beside, outcome, target, met } of results) {
    line(work, tiller, beside, outcome, met === false ? `${target}: MISSED` : target);
    if (met === false) process.exitCode = 1;
  }
}
