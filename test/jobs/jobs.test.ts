// @module-tag release
import { mkdirSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { install } from '../../scripts/prepare.js';
import { needs } from '../support/needs.ts';
import { test } from '../support/sandbox.ts';
import { work } from './agent.ts';
import { JOBS } from './folders.ts';
import { ALL_JOBS } from './jobs.ts';
import { tiller } from './tiller.ts';

beforeAll(() => install(JOBS), 600_000);

for (const [key, job] of Object.entries(ALL_JOBS)) {
  test(`the three tools do a whole job on ${job.name}`, { timeout: 240_000 }, async ({ box, agent, task, skip }) => {
    needs({ task, skip }, 'chromium');
    if (key === 'gitea' || key === 'jupyterlab') needs({ task, skip }, key);
    mkdirSync(box.path('app'));
    const app = await job.start(box.path('app'));
    const tool = tiller(agent.client);
    try {
      await work(job, app.url, tool);
      await expect.poll(app.state).toEqual(job.state);
    } catch (cause) {
      throw new Error(`The job failed after these calls:\n${tool.transcript}`, { cause });
    } finally {
      await app.stop();
    }
  });
}
