import { check, verdict } from './check.ts';
import { hook } from './hook.ts';
import { list, report, status } from './read.ts';
import { start } from './start.ts';
import { update } from './update.ts';

export const goalCommands = [start, update, check, verdict, status, list, report, hook];
