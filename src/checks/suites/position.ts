// Where in old test code a new statement stands.
import type { Phrase } from './syntax/nodes.ts';

export interface Place {
  /** The names that the old code here uses. */
  names: ReadonlySet<string>;
  /** Nothing may be added. */
  sealed?: boolean | undefined;
  /** The block is a whole test, so what follows its last statement comes after its verdict. */
  isBody?: boolean | undefined;
}

export interface Position extends Place {
  /** The block's old statements on each side, and all of its new ones. */
  earlier: Phrase[];
  later: Phrase[];
  added: Phrase[];
}
