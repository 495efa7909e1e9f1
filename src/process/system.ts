import type { ProcessFacts } from './facts.ts';
import { linuxFacts } from './linux/facts.ts';
import { psFacts } from './ps-facts.ts';

export const processFacts: ProcessFacts = process.platform === 'linux' ? linuxFacts : psFacts;
