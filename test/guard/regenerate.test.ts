import { expect } from 'vitest';
import { test } from '../support/sandbox.ts';
import { workInProgress } from '../undo/support.ts';

test('an agent regenerates a committed file unasked and undoably, until somebody else changes it', async ({ box }) => {
  const project = workInProgress(box);
  const agent = await box.agent({ cwd: project.path });
  const generate = (file: string, lines: number) => agent.attempt('os_run', { command: `seq ${lines} > ${file}` });
  const asked = { error: 'confirmation_required', kind: 'destructive' };

  expect(await generate('src/cart.js', 1)).toMatchObject(asked);
  expect(await generate('src/tax.js', 1)).toMatchObject({ exit_code: 0 });
  expect(await generate('src/tax.js', 2)).toMatchObject({ exit_code: 0 });
  expect(await project.json('undo', '--confirm')).toMatchObject({ written: ['src/tax.js'] });
  expect(project.read('src/tax.js')).toBe('1\n');

  project.write('src/tax.js', 'the person took this over\n');
  expect(await generate('src/tax.js', 3)).toMatchObject(asked);
});
