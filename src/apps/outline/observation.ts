import type { OutlineTree } from '../model/outline-tree.ts';
import type { Observation as Flat } from '../model/provider.ts';

export type Observation = Flat & { outline?: OutlineTree };
