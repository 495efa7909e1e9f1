import type { Bounds } from './geometry.ts';

/** One thing that an app shows, in the same shape on every platform. Empty and default fields are left out. */
export interface UiNode {
  nodeRef: string;
  role: string;
  text?: string;
  /** Its accessible name, where that isn't its text. */
  label?: string;
  value?: string;
  placeholder?: string;
  testId?: string;
  href?: string;
  /** The choices of a list that drops down. */
  options?: string[];
  checked?: boolean | 'mixed';
  expanded?: boolean;
  enabled?: false;
  /** Out of use, as all is behind a modal dialog. */
  inert?: true;
  required?: true;
  invalid?: true;
  selected?: true;
  focused?: true;
  editable?: true;
  /** Only where the role doesn't say so already. */
  clickable?: true;
  offscreen?: true;
  bounds?: Bounds;
}

/** A node as a provider reports it. */
export interface ObservedNode extends UiNode {
  /** Its position among the nodes that the query covers, which is what `offset` counts. */
  index: number;
  /** In a dialog, a menu or another layer above the page. These are the last to be cut from a reply. */
  inFront?: true;
}

/** A node in a list of changes or candidates. */
export interface NodeSummary extends Partial<UiNode> {
  role: string;
  /** The text of its row, which tells it from others like it. */
  row?: string;
  /** The fields that changed, as they were. */
  was?: Partial<UiNode>;
}

/** Such as `button "Delete"`, for a message. */
export function nameOf({ role, text, label }: NodeSummary): string {
  const name = label ?? text;
  return name ? `${role} ${JSON.stringify(name)}` : role;
}
