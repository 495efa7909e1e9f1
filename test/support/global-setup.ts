import { prepare } from '../../scripts/prepare.js';

/** Tests drive the built program, so a run of a single file builds it too. */
export const setup = prepare;
