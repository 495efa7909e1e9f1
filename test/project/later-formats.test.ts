import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { listFolder } from '../../src/core/files.ts';
import { copiesOf, makeCopy, repositoryAt } from '../../src/project/copies.ts';
import { carriedHooks } from '../../src/project/copy-hooks.ts';
import { AcceptanceLog } from '../../src/project/review/acceptance-log.ts';
import { DEFAULT_LIMITS } from '../../src/project/snapshots/limits.ts';
import { Store } from '../../src/project/snapshots/store.ts';
import { takeSnapshot } from '../../src/project/snapshots/take.ts';
import { Project } from '../support/project.ts';
import { test } from '../support/sandbox.ts';

const LATER = '{"format":2}';
const refusal = expect.objectContaining({ code: 'format_too_new' });

test("a later release's copy is neither worked in nor offered for removal", async ({ box }) => {
  const project = new Project(box).commit({ a: '' });
  const copy = await makeCopy(project.path, 'till', box.env);
  project.write('.git/worktrees/shop-till/tiller-hooks.json', LATER);
  expect(() => carriedHooks(copy)).toThrow(refusal);
  project.write('.git/worktrees/shop-till/tiller-copy.json', LATER);
  expect(() => repositoryAt(copy.path, box.env)).toThrow(refusal);
  expect(copiesOf(project.path)).toEqual([]);
});

test("a later release's acceptance log is refused", ({ box }) => {
  const open = () => new AcceptanceLog(box.path('reviews'), '/shop');
  open().add(['key'], []);
  expect(open().has('key')).toBe(true);
  box.write(`reviews/${listFolder(box.path('reviews'))[0]}`, LATER);
  expect(open).toThrow(refusal);
});

test.for(['notes', 'inventory', 'list/ID'])("a later release's %s.json stops a snapshot", async (name, { box }) => {
  const store = new Store(new ConfigFolder(box.config), new Project(box).path, box.env);
  const take = () => takeSnapshot(store, 'a turn', DEFAULT_LIMITS);
  const { id } = await take();
  writeFileSync(join(store.path, `${name.replace('ID', id)}.json`), LATER);
  await expect(take()).rejects.toEqual(refusal);
  expect(store.ids).toEqual([id]);
});
