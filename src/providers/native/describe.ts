import { difference, listChanges, type ScreenChanges } from '../../apps/model/changes.ts';
import type { NodeSummary, ObservedNode, UiNode } from '../../apps/model/node.ts';
import type { OutlineTree } from '../../apps/model/outline-tree.ts';
import { type Foreground, isScreenQuery, type Query } from '../../apps/model/provider.ts';
import {
  ambiguousTarget,
  MAX_CANDIDATES,
  nearMisses,
  notFound,
  reobserve,
  showSelector,
} from '../../apps/model/refusals.ts';
import { isTextOnly, type Selector, select } from '../../apps/model/selector.ts';
import { collapse, searchable, shorten } from '../../apps/model/text.ts';
import { invalidArgument } from '../../core/errors.ts';
import { outlineOf } from './outline.ts';
import { isControl, type NativeScreen } from './screen.ts';
import { type ForegroundApp, lineage, positionOf, TOAST, tapTargetOf, type Widget } from './widget.ts';

const TEXT_LENGTH = { screen: 300, list: 2000, summary: 100 };
const VISIBLE_STATE = ['text', 'label', 'value', 'bounds', 'enabled', 'checked', 'selected', 'focused'] as const;

export const isEnabled = (widget: Widget) => widget.enabled && tapTargetOf(widget)?.enabled !== false;

function nodeOf(screen: NativeScreen, widget: Widget, length = TEXT_LENGTH.screen): UiNode {
  const role = screen.fact(widget, 'role') || 'group';
  const tapTarget = tapTargetOf(widget);
  const cut = (text: string) => shorten(text, length) || undefined;
  const [text, label, testId] = [screen.text(widget), collapse(widget.label), screen.fact(widget, 'testId')];
  const isOffscreen = widget.showing === 'offscreen';
  return {
    nodeRef: screen.refs.get(widget) ?? '',
    role,
    text: cut(text),
    label: label === text ? undefined : cut(label),
    value: widget.password ? undefined : cut(widget.value),
    placeholder: cut(collapse(widget.placeholder)),
    testId: testId === text || testId === label ? undefined : cut(testId),
    checked: widget.checked,
    enabled: isEnabled(widget) ? undefined : false,
    selected: widget.selected || tapTarget?.selected || undefined,
    focused: (widget.focused && role === 'input') || undefined,
    editable: role === 'input' || undefined,
    clickable: (tapTarget && !isControl(widget) && role !== 'clickable') || undefined,
    offscreen: isOffscreen || undefined,
    bounds: isOffscreen || role === TOAST ? undefined : widget.bounds,
  };
}

export function summaryOf(screen: NativeScreen, widget: Widget): NodeSummary {
  const { nodeRef, bounds: _, ...node } = nodeOf(screen, widget, TEXT_LENGTH.summary);
  return { nodeRef: nodeRef || undefined, ...node };
}

/** With the text of its row, which tells it from others like it. */
export function candidateOf(screen: NativeScreen, widget: Widget): NodeSummary {
  const row = screen.rowOf(widget);
  const words = row && row !== widget ? shorten(screen.wordsIn(row), TEXT_LENGTH.summary) : undefined;
  return { ...summaryOf(screen, widget), row: words };
}

/** Everything that a selector matches. The matches in the app that was asked for leave no room for any in another. */
export function matchesOf(screen: NativeScreen, selector: Selector, isPreferred: (widget: Widget) => boolean) {
  const { within } = selector;
  if ([selector, within, within?.ancestor, within?.ancestor?.parent].some((part) => part?.css !== undefined))
    throw invalidArgument('selector.css', 'only a web page has CSS. Use text, label, role or testId.');
  const { matches, scopes } = select(screen, selector);
  const all = [...new Set(matches.map((match) => screen.whole(match)))];
  const preferred = all.filter(isPreferred);
  return { matches: preferred.length > 0 ? preferred : all, scopes };
}

/** The widgets that a query is confined to, if it is. */
export function scopesOf(screen: NativeScreen, { within, controls }: Query, isPreferred: (widget: Widget) => boolean) {
  if (!within) return controls?.root && matchesOf(screen, controls.root, isPreferred).matches;
  const { matches } = matchesOf(screen, within, isPreferred);
  const scopes = [...new Set(matches.map((match) => (isTextOnly(within) && screen.rowOf(match)) || match))];
  if (scopes.length === 1) return scopes;
  const candidates = (matches.length > 0 ? matches : nearMisses(screen, within, isControl)).slice(0, MAX_CANDIDATES);
  const listed = candidates.map((widget) => candidateOf(screen, widget));
  if (scopes.length > 1) throw ambiguousTarget(showSelector(within), scopes.length, listed);
  throw within.nodeRef
    ? reobserve(`The element ${within.nodeRef} is no longer on screen.`)
    : notFound(within, listed, '');
}

/** The nodes that a query asks for, and how many it covers. */
export function listNodes(screen: NativeScreen, query: Query, isPreferred: (widget: Widget) => boolean) {
  const { selector, find, controls, offset = 0, limit = Number.POSITIVE_INFINITY } = query;
  let covered = selector ? matchesOf(screen, selector, isPreferred).matches : screen.nodes;
  const scopes = scopesOf(screen, query, isPreferred);
  if (scopes) covered = covered.filter((widget) => lineage(widget).some((at) => scopes.includes(at)));
  if (controls) covered = covered.filter((widget) => isControl(widget) || widget.tappable);
  if (find !== undefined) covered = holding(screen, covered, searchable(find));
  const onScreen = isScreenQuery(query);
  const [top, next] = screen.reading.windows;
  const listed = new Map<Widget, ObservedNode>();
  const nodes = covered
    .map((widget, index) => ({ widget, index }))
    .filter(({ widget }) => !onScreen || widget.showing === 'shown')
    .slice(offset, offset + limit)
    .map(({ widget, index }): ObservedNode => {
      const chain = lineage(widget);
      const inFront = (next && chain.at(-1) === top) || chain.some(({ role }) => role === 'dialog') || undefined;
      const node = { ...nodeOf(screen, widget, onScreen ? TEXT_LENGTH.screen : TEXT_LENGTH.list), index, inFront };
      listed.set(widget, node);
      return node;
    });
  const outline: OutlineTree = {
    roots: outlineOf(screen, find === undefined ? listed : withRows(screen, listed)),
    offScreen: onScreen ? { count: covered.length - nodes.length, headings: [] } : undefined,
    hasUndrawnRows: find !== undefined && nodes.length === 0 && screen.nodes.some(({ scrollable }) => scrollable),
  };
  return { nodes, outline: selector || controls ? undefined : outline, total: covered.length, onScreen };
}

/** Adds the other nodes of the matches' rows. */
function withRows(screen: NativeScreen, matches: Map<Widget, UiNode>): Map<Widget, UiNode> {
  const rows = new Set([...matches.keys()].flatMap((widget) => screen.rowOf(widget) ?? []));
  const widgets = screen.nodes.filter((widget) => matches.has(widget) || lineage(widget).some((at) => rows.has(at)));
  return new Map(widgets.map((widget) => [widget, matches.get(widget) ?? nodeOf(screen, widget)]));
}

function holding(screen: NativeScreen, widgets: Widget[], piece: string): Widget[] {
  const says = ({ text, label, value, placeholder, password }: Widget) =>
    [text, label, placeholder, password ? '' : value].some((words) => searchable(words).includes(piece));
  const rows = new Set(widgets.filter(says).flatMap((widget) => screen.rowOf(widget) ?? []));
  const isInRow = (widget: Widget) => lineage(widget).some((at) => rows.has(at));
  return widgets.filter((widget) => says(widget) || (isControl(widget) && isInRow(widget)));
}

function statesOf(screen: NativeScreen) {
  const widgets = new Map<string, Widget>();
  const states = new Map<string, string>();
  for (const widget of screen.nodes) {
    const { nodeRef: _, bounds: _bounds, ...state } = nodeOf(screen, widget);
    // A row that has scrolled to another's position is not that one changed.
    const row = screen.rowOf(widget);
    let key = `${positionOf(widget)} ${row?.role === 'listitem' ? screen.wordsIn(row) : ''}`;
    while (states.has(key)) key += '+';
    widgets.set(key, widget);
    states.set(key, JSON.stringify(state));
  }
  return { widgets, states };
}

export function changesBetween(before: NativeScreen, after: NativeScreen): ScreenChanges {
  if (before.reading.front.window !== after.reading.front.window) return { navigated: true };
  const [old, now] = [statesOf(before), statesOf(after)];
  return listChanges(difference(old.states, now.states), (key, kind) => {
    const [earlier, widget] = [old.widgets.get(key), now.widgets.get(key)];
    const was: NodeSummary = earlier ? { ...summaryOf(before, earlier), nodeRef: undefined } : { role: '' };
    if (!widget) return was;
    const summary = summaryOf(after, widget);
    if (kind !== 'changed') return summary;
    const differing = Object.entries(was).filter(([name, value]) => value !== Reflect.get(summary, name));
    return { ...summary, was: Object.fromEntries(differing) };
  });
}

/** Changes with anything that a person could see change. */
export function fingerprint(screen: NativeScreen): string {
  const { keyboardUp, bounds } = screen.reading;
  const state = (it: Widget) => VISIBLE_STATE.map((name) => it[name]);
  return JSON.stringify([keyboardUp, bounds, screen.nodes.map(state)]);
}

/** Which app is in front, beside the one that was asked for. It is a fact to report, and never stops anything. */
export function describeForeground({ app, activity, source }: ForegroundApp, expected: string) {
  const foreground: Foreground = {
    status: !app ? 'unknown' : !expected ? 'observed' : app === expected ? 'match' : 'mismatch',
    expected: expected ? { packageName: expected } : undefined,
    actual: app ? { packageName: app, activity } : null,
    source,
    observedAtMs: Date.now(),
  };
  const message = `${app} is in front, and not ${expected}. What is listed and touched is what is on screen.`;
  const warnings = foreground.status === 'mismatch' ? [{ code: 'foreground_package_mismatch', message }] : undefined;
  return { activity, foreground, warnings };
}
