import type { DumpFilters } from '../../apps/model/provider.ts';
import { searchable, shorten } from '../../apps/model/text.ts';
import type { JsonObject } from '../../core/json.ts';
import { hostPasswords } from '../../core/redaction/index.ts';
import type { NativeScreen } from './screen.ts';
import { lineage, type Widget } from './widget.ts';

const MAX_TEXT_LENGTH = 2000;

/** The platform's own tree, containers and all, under the platform's own names. */
export function dump(screen: NativeScreen, filters: DumpFilters): JsonObject {
  if (filters.raw) return { text: hostPasswords.maskText(withoutPasswords(screen.reading.source), 'data') };
  const { textFilter, resourceIdFilter, classFilter, visibleOnly, compact, maxNodes, maxDepth } = filters;
  const has = (piece: string | undefined, ...texts: string[]) =>
    piece === undefined || texts.some((text) => searchable(text).includes(searchable(piece)));
  const widgets = screen.elements.filter((widget) => screen.whole(widget) === widget);
  const isNarrowed = [textFilter, resourceIdFilter, classFilter].some((filter) => filter !== undefined);
  const matched = widgets.filter(
    (widget) =>
      has(textFilter, widget.text, widget.label, widget.password ? '' : widget.value) &&
      has(resourceIdFilter, widget.id) &&
      has(classFilter, widget.kind) &&
      (!visibleOnly || (widget.showing === 'shown' && screen.isShown(widget))) &&
      (!compact || isNarrowed || screen.refs.has(widget)) &&
      (maxDepth === undefined || lineage(widget).length <= maxDepth + 1),
  );
  return {
    source: 'accessibility-tree',
    compact: compact === true,
    nodes: matched.slice(0, maxNodes).map((widget) => entryOf(screen, widget)),
    scannedNodes: widgets.length,
    matchedNodes: matched.length,
    truncated: matched.length > maxNodes,
    updatedAtMs: Date.now(),
  };
}

function withoutPasswords(xml: string): string {
  const hide = (tag: string) => (/\spassword="true"/.test(tag) ? tag.replace(/(?<=\stext=")[^"]*/, '') : tag);
  return xml.replace(/<(?:"[^"]*"|[^">])*>/g, hide);
}

function entryOf(screen: NativeScreen, widget: Widget) {
  const nodeRef = screen.refs.get(widget);
  const words = (text: string) => shorten(text, MAX_TEXT_LENGTH) || undefined;
  return {
    nodeRef,
    targetRef: nodeRef && { nodeRef },
    depth: lineage(widget).length - 1,
    className: widget.kind,
    resourceId: words(widget.id),
    text: widget.password ? undefined : words(widget.text || hostPasswords.maskText(widget.value, 'data')),
    contentDescription: words(widget.label),
    hint: words(widget.placeholder),
    packageName: words(widget.app),
    bounds: widget.bounds,
    visible: widget.showing === 'shown',
    enabled: widget.enabled,
    clickable: widget.tappable,
    checked: widget.checked,
    focused: widget.focused || undefined,
    selected: widget.selected || undefined,
    scrollable: widget.scrollable || undefined,
    password: widget.password || undefined,
  };
}
