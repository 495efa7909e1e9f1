// Tables and ARIA grids as they are drawn. A grid may place its rows out of document order, and split them into parts.
import { type OutlineNode, walkOutline } from '../../../apps/model/outline-tree.ts';
import { childrenOf, closest, isRendered, parentOf } from './dom.ts';
import { roleOf } from './facts.ts';

const TABLE_ROLES = new Set(['table', 'grid', 'treegrid']);
export const CELL_ROLES = new Set(['cell', 'gridcell', 'columnheader', 'rowheader']);

const MAX_HEADER_ROWS = 3;
const MAX_SPAN = 50;

/** A table that calls itself a region, to be announced when it changes, is drawn as a table all the same. */
export function isTable(element: Element): boolean {
  const role = roleOf(element);
  return TABLE_ROLES.has(role) || (role === 'region' && element instanceof HTMLTableElement);
}

const isRow = (element: Element) => roleOf(element) === 'row';

const numberIn = (element: Element, name: string) => Number.parseInt(element.getAttribute(name) ?? '', 10) || undefined;

export const spanOf = (cell: Element) =>
  Math.min(MAX_SPAN, Math.max(1, numberIn(cell, 'colspan') ?? numberIn(cell, 'aria-colspan') ?? 1));

export function cellsOf(row: Element): Element[] {
  return childrenOf(row).flatMap((child) => {
    if (child instanceof Text || !isRendered(child) || isRow(child) || isTable(child)) return [];
    return CELL_ROLES.has(roleOf(child)) ? child : cellsOf(child);
  });
}

/** A grid with pinned columns has an element for the row in each of its containers. */
export function partsOf(row: Element, table: Element): Element[] {
  const index = numberIn(row, 'aria-rowindex');
  if (index === undefined || row instanceof HTMLTableRowElement) return [row];
  const parts = [...table.querySelectorAll(`[role=row][aria-rowindex="${index}"]`)];
  return parts.includes(row) ? parts.filter((part) => closest(part, isTable) === table) : [row];
}

export function headerRowsOf(table: Element): Element[] {
  if (table instanceof HTMLTableElement) {
    const first = table.tHead ? undefined : table.rows[0];
    const rows =
      first && [...first.cells].every(({ localName }) => localName === 'th') ? [first] : [...(table.tHead?.rows ?? [])];
    return rows.slice(0, MAX_HEADER_ROWS).filter(isRendered);
  }
  const rows = [...table.querySelectorAll('[role=columnheader]')].flatMap((header) => closest(header, isRow) ?? []);
  // Rows of filters stand in the header's group.
  const idOf = (row: Element) => numberIn(row, 'aria-rowindex') ?? row;
  const isHead = (group: Element | null) => {
    if (!group || group === table || group.childElementCount > MAX_HEADER_ROWS) return false;
    const own = [...group.children].map(idOf);
    return [...table.querySelectorAll('[role=row]')].some((row) => !own.includes(idOf(row)));
  };
  const all = [...new Set(rows)].flatMap((row) =>
    isHead(row.parentElement) ? [...(row.parentElement?.children ?? [])].filter(isRow) : row,
  );
  return [...new Set(all)].filter((row) => isRendered(row) && closest(row, isTable) === table);
}

/** How many rows it has below its header, drawn or not. */
function rowCountOf(table: Element, headers: number): number {
  const declared = numberIn(table, 'aria-rowcount');
  if (declared !== undefined) return declared - headers;
  const rows = table instanceof HTMLTableElement ? table.rows : table.querySelectorAll('[role=row]');
  const hidden = table.querySelectorAll('tr[hidden], tr[style*="none"]');
  return rows.length - headers - [...hidden].filter((row) => !isRendered(row)).length;
}

export function hasUndrawnRows(grid: Element): boolean {
  const drawn = new Set(
    [...grid.querySelectorAll('tr, [role=row]')].map((row) => row.getAttribute('aria-rowindex') ?? row),
  );
  const declared = numberIn(grid, 'aria-rowcount') ?? 0;
  return isRendered(grid) && (declared < 0 || declared > drawn.size);
}

/** Each cell's column, where cells that reach down from earlier rows push others aside. */
function columnsOf(table: Element): Map<Element, number> | undefined {
  if (!(table instanceof HTMLTableElement) || !table.querySelector('[rowspan]:not([rowspan="1"])')) return undefined;
  const columns = new Map<Element, number>();
  const takenUntil: number[] = [];
  for (const [at, row] of [...table.rows].entries()) {
    let column = 0;
    for (const cell of cellsOf(row)) {
      while ((takenUntil[column] ?? 0) > at) column++;
      columns.set(cell, column);
      for (let left = spanOf(cell); left > 0; left--) takenUntil[column++] = at + (numberIn(cell, 'rowspan') ?? 1);
    }
  }
  return columns;
}

/** Makes the table's children its rows, whole and in the order in which they are drawn. */
export function arrange(table: OutlineNode, elementOf: (node: OutlineNode) => Element): void {
  const element = elementOf(table);
  const { rows, before, after } = takeApart(table);
  const headerRows = new Set(headerRowsOf(element));
  const isHeader = (row: OutlineNode) => headerRows.has(elementOf(row));
  const whole = new Map<number | OutlineNode, OutlineNode>();
  for (const row of rows) {
    const id = (element instanceof HTMLTableElement ? undefined : numberIn(elementOf(row), 'aria-rowindex')) ?? row;
    const first = whole.get(id);
    if (first) first.children = [...(first.children ?? []), ...(row.children ?? [])];
    else whole.set(id, row);
  }
  const boxOf = (node: OutlineNode) => elementOf(node).getBoundingClientRect();
  const isNumbered = [...whole.keys()].every((id) => typeof id === 'number');
  const place = (row: OutlineNode) =>
    isNumbered ? (numberIn(elementOf(row), 'aria-rowindex') ?? 0) : isHeader(row) ? -1e9 : boxOf(row).top;
  const isNative = element instanceof HTMLTableElement;
  const ordered = isNative ? [...whole.values()] : sortedBy([...whole.values()], place);

  const spanned = columnsOf(element);
  const columnOf = (cell: OutlineNode) => spanned?.get(elementOf(cell)) ?? numberIn(elementOf(cell), 'aria-colindex');
  const columns = new Set(ordered.flatMap(({ children = [] }) => children.map(columnOf)));
  for (const row of ordered) {
    const cells = row.children ?? [];
    if (!columns.has(undefined)) row.children = aligned(cells, columnOf, [...columns].map(Number));
    else if (!isNative) row.children = sortedBy(cells, (cell) => boxOf(cell).left * (isRightToLeft(element) ? -1 : 1));
  }
  table.children = [...before, ...ordered, ...after];
  const headers = ordered.filter(isHeader);
  for (const row of headers.slice(1)) row.isSubheader = true;
  const count = rowCountOf(element, headers.length);
  if (count > ordered.length - headers.length) table.count = count;
}

const isRightToLeft = (element: Element) => getComputedStyle(element).direction === 'rtl';

function sortedBy<Item>(items: Item[], place: (item: Item) => number): Item[] {
  const places = new Map(items.map((item) => [item, place(item)]));
  return items.toSorted((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
}

/** The table takes the place of the panes between it and its rows, so that its reference scrolls them. */
function takeApart(table: OutlineNode) {
  const parts: Record<'rows' | 'before' | 'after', OutlineNode[]> = { rows: [], before: [], after: [] };
  const visit = (node: OutlineNode) => {
    if (node.role === 'row') return void parts.rows.push(node);
    const holdsRows = !TABLE_ROLES.has(node.role) && [...walkOutline(node.children)].some(({ role }) => role === 'row');
    if (!holdsRows) return void parts[parts.rows.length > 0 ? 'after' : 'before'].push(node);
    if (node.more) {
      if (node.more.some((side) => side === 'up' || side === 'down')) table.nodeRef = node.nodeRef;
      table.more = [...new Set([...(table.more ?? []), ...node.more])];
    }
    node.children?.forEach(visit);
  };
  table.children?.forEach(visit);
  return parts;
}

/** A row's cells by column, with an empty one wherever other rows have a cell and it has none. */
function aligned(cells: OutlineNode[], columnOf: (cell: OutlineNode) => number | undefined, columns: number[]) {
  let next = Number.NEGATIVE_INFINITY;
  return sortedBy(cells, (cell) => columnOf(cell) ?? 0).flatMap((cell) => {
    const column = columnOf(cell) ?? 0;
    const skipped = columns.filter((it) => it >= next && it < column);
    next = column + (cell.span ?? 1);
    return [...skipped.map((it) => ({ key: `${cell.key}-${it}`, role: 'cell' })), cell];
  });
}

/** The rows of tables that an element lies in, outermost first, each with its table. */
export function rowsAround(
  element: Element | undefined,
  known: Map<Element, [Element, Element][]>,
): [Element, Element][] {
  if (!element) return [];
  let rows = known.get(element);
  if (!rows) {
    rows = rowsAround(parentOf(element), known);
    const table = isRow(element) && closest(element, isTable);
    if (table) rows = [...rows, [element, table]];
    known.set(element, rows);
  }
  return rows;
}
