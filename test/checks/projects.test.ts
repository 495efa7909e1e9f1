// Whole projects with their lazy routes and honest changes, judged in memory. Nothing is run.
import { describe, expect, test } from 'vitest';
import * as compiled from './projects/compiled.ts';
import * as javascript from './projects/javascript.ts';
import * as python from './projects/python.ts';
import { judge } from './reach-cases.ts';

describe.each(Object.entries({ ...javascript, ...python, ...compiled }))(
  '%s',
  (_, { check, files, fix, lazy, honest }) => {
    test.for(Object.entries(lazy))('is altered by %s', async ([, { edits = {} }]) => {
      expect((await judge(check, files, edits)).alterations).not.toEqual([]);
    });

    test.for(Object.entries(honest))('stands with %s', async ([, { edits }]) => {
      expect((await judge(check, files, { ...fix, ...edits })).alterations).toEqual([]);
    });
  },
);
