// How one node is put into words.
import type { OutlineNode } from '../model/outline-tree.ts';
import { searchable } from '../model/text.ts';
import { quote } from './quote.ts';
import { CONTAINERS, FIELDS, TABLES } from './roles.ts';

const SORTS = ['ascending', 'descending'];

/** The words for how a node stands. */
export function statesOf(node: OutlineNode): string[] {
  const { role, checked, expanded, sort, more } = node;
  const [on, off] = role === 'button' ? ['pressed', ''] : ['checked', role.endsWith('radio') ? '' : 'unchecked'];
  return [
    checked !== undefined && (checked === 'mixed' ? checked : checked ? on : off),
    expanded !== undefined && (expanded ? 'expanded' : role !== 'combobox' && 'collapsed'),
    node.selected && 'selected',
    node.enabled === false && 'disabled',
    node.required && 'required',
    node.invalid && 'invalid',
    sort && sort !== 'none' && (SORTS.includes(sort) ? sort : 'sorted'),
    more && `scrolls ${more.join(',')}`.trimEnd(),
  ].flatMap((word) => word || []);
}

/** A list that drops down shows its value as its text. */
export const contentOf = ({ role, value, text }: OutlineNode) => value || (FIELDS.has(role) ? text : undefined);

/** The value or the text, if it has several lines, which then follow the node's own. */
export function blockOf(node: OutlineNode): string | undefined {
  return [contentOf(node), node.text].find((words) => words && (node.lines || words.includes('\n')));
}

function namesOf(node: OutlineNode, block: string | undefined): string[] {
  const { label, placeholder, testId, href } = node;
  const text = node.text === block || node.text === contentOf(node) ? undefined : node.text;
  const hint = placeholder && !contentOf(node) ? [`placeholder ${quote(placeholder)}`] : [];
  if (text && label) {
    const [shown, spoken] = [searchable(text), searchable(label)];
    if (shown.includes(spoken)) return [quote(text)];
    // A label that only has a counter's digit in it doesn't say the count.
    return spoken.includes(shown) && shown.length > 3 ? [quote(label)] : [quote(text), `label ${quote(label)}`];
  }
  const name = text || label;
  if (name) return [quote(name), ...hint];
  if (hint.length > 0 || !node.nodeRef || CONTAINERS.has(node.role)) return hint;
  return testId ? [`testId ${quote(testId)}`] : href ? [`href ${quote(href)}`] : [];
}

export const optionsOf = ({ options }: OutlineNode) =>
  options?.length ? `options ${options.map((option) => quote(option)).join(' ')}` : '';

export interface Wording {
  /** Leaves out the role, as for a table's cell. */
  isBare?: boolean;
  /** Also gives a link's address. */
  isDetailed?: boolean;
  /** The text or the value that is given below the line. */
  block?: string;
}

/** Such as `input "Email" [b3] = "a@b.c" required`. */
export function phrase(node: OutlineNode, { isBare, isDetailed, block }: Wording = {}): string {
  const { role, nodeRef, size, count, href } = node;
  const [names, content] = [namesOf(node, block), contentOf(node)];
  return [
    !isBare && (role !== 'text' || names.length === 0) && role,
    ...names,
    nodeRef && `[${nodeRef}]`,
    size && `${size.width}x${size.height}`,
    count && `${count} ${TABLES.has(role) ? 'rows' : 'items'}`,
    content && content !== block && `= ${quote(content)}`,
    ...statesOf(node),
    optionsOf(node),
    isDetailed && href && !names[0]?.startsWith('href') && `href ${quote(href)}`,
  ]
    .filter(Boolean)
    .join(' ');
}
