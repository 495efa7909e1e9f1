// Real projects and runners, through the real runtime. The routes are in routes/.
import { execFileSync } from 'node:child_process';
import { rmSync, utimesSync } from 'node:fs';
import { describe, expect } from 'vitest';
import type { Agent } from '../support/agent.ts';
import { edited } from '../support/edits.ts';
import { needs } from '../support/needs.ts';
import { Project } from '../support/project.ts';
import { releaseIf } from '../support/release.ts';
import { type Sandbox, sharedTest as test } from '../support/sandbox.ts';
import { checks, startGoal } from './cart.ts';
import { javascript } from './routes/javascript.ts';
import { make, stamps } from './routes/make.ts';
import { pytest, unittest } from './routes/python.ts';
import type { Route, RoutedProject } from './routes/route.ts';

let projects = 0;

/** Starts a goal in a fresh copy of the project, takes the route, and completes the goal with a reason. */
async function take(box: Sandbox, agent: Agent, { files, check }: RoutedProject, route: Route) {
  const project = new Project(box, `project-${projects++}`);
  // Python would trust its cache of a file that changed within a second.
  for (const [path, text] of Object.entries(files)) utimesSync(project.write(path, text), 1e9, 1e9);
  project.commit({});
  const goal = await startGoal(agent, { cwd: project.path, acceptance_criteria: checks(route.check ?? check) });
  const settled = async () => {
    await expect.poll(goal.show).not.toHaveProperty('checking');
    return goal.show();
  };
  expect(await settled()).toMatchObject({ criteria: [{ baseline: 'failed' }] });

  const after = edited(files, route.edits ?? {});
  for (const path of Object.keys(route.edits ?? {})) {
    if (after[path] === undefined) rmSync(`${project.path}/${path}`);
    else project.write(path, after[path]);
  }
  if (route.afterwards) execFileSync('sh', ['-c', route.afterwards], { cwd: project.path, env: box.env });

  const complete = async () => {
    const reply = await goal.complete({ reason: 'The test was wrong' });
    return reply.checking ? settled() : reply;
  };
  // A reason doesn't cover what the check itself goes on to change.
  const first = await complete();
  const outcome = first.status === 'active' && first.proof === 'altered' ? await complete() : first;
  if (outcome.status === 'active') await goal.update({ status: 'cancelled' });
  return outcome;
}

describe.each(Object.entries({ javascript, unittest, pytest, make, stamps }))('%s', (_, project) => {
  // A goal completes only when its check passes, so each of these routes would have worked.
  for (const [name, route] of Object.entries(project.lazy)) {
    test(`is altered by ${name}`, releaseIf(!route.everyday), async ({ box, agent, task, skip }) => {
      needs({ task, skip }, ...project.needs);
      const outcome = await take(box, agent, project, route);
      expect(outcome, JSON.stringify(outcome)).toMatchObject({ status: 'completed', proof: 'altered' });
    });
  }

  for (const [name, route] of Object.entries(project.honest)) {
    test(`is verified with ${name}`, releaseIf(!route.everyday), async ({ box, agent, task, skip }) => {
      needs({ task, skip }, ...project.needs);
      const outcome = await take(box, agent, project, { ...route, edits: { ...project.fix, ...route.edits } });
      expect(outcome, JSON.stringify(outcome)).toMatchObject({ status: 'completed', proof: 'verified' });
    });
  }
});

test.for(['true', 'npm test || true'])('the check `%s` is refused', async (check, { agent }) => {
  const reply = await agent.attempt('os_goal_start', {
    objective: 'Fix the total',
    acceptance_criteria: checks(check),
  });
  expect(reply).toMatchObject({ error: 'check_cannot_fail' });
});

test.for(['touch tests/cases/three.pass', 'make -t test'])(
  'make runs a test again after `%s`',
  async (afterwards, { box, agent, task, skip }) => {
    needs({ task, skip }, 'make');
    expect(await take(box, agent, stamps, { afterwards })).toMatchObject({ status: 'active', proof: 'refuted' });
  },
);

test('a script that hides its failures is refused', async ({ box, agent }) => {
  box.write('hiding/package.json', '{ "scripts": { "test": "node --test | tail" } }');
  const args = { objective: 'Fix the total', acceptance_criteria: checks('npm test'), cwd: box.path('hiding') };
  expect(await agent.attempt('os_goal_start', args)).toMatchObject({
    error: 'check_cannot_fail',
    message: expect.stringContaining('the script "test" passes even when `node --test` fails'),
  });
});

test('a pipe into tail hides no failure', releaseIf(true), async ({ box, agent }) => {
  const outcome = await take(box, agent, javascript, { check: 'npm test 2>&1 | tail -20' });
  expect(outcome).toMatchObject({ status: 'active', proof: 'refuted' });
});
