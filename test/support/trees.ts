import { expect } from 'vitest';
import { ConfigFolder } from '../../src/core/config-folder.ts';
import { Logger } from '../../src/core/logger.ts';
import { type Capture, isCapture } from '../../src/goals/trees/records.ts';
import { Trees } from '../../src/goals/trees/trees.ts';
import type { Project } from './project.ts';
import type { Sandbox } from './sandbox.ts';

/** What a goal does with its project's files, without a runtime. */
export function treesOf(box: Sandbox, project: Project) {
  const config = new ConfigFolder(box.config);
  const trees = new Trees(config, new Logger(config.log), box.env);
  const capture = async (keptUntil?: number): Promise<Capture> => {
    const captured = await trees.capture(project.path, 'a goal', keptUntil);
    return isCapture(captured) ? captured : expect.unreachable(captured.problem);
  };
  const compareWith = async (start: Capture) => trees.compare(start, await capture());
  const changesSince = async (start: Capture) =>
    (await compareWith(start)).files.map(({ change, path }) => `${change} ${path}`);
  return { trees, capture, compareWith, changesSince };
}
