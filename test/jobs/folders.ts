import { homedir } from 'node:os';
import { join } from 'node:path';

/** The benchmark bundles this file into bench/.build, which is as deep as test/jobs. */
export const JOBS = join(import.meta.dirname, '../../test/jobs');

/** Where .ci/run puts a program from conda-forge. */
export const condaProgram = (environment: string, name: string) =>
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'tiller-ci', environment, 'bin', name);
