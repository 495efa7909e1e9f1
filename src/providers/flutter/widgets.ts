import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { CommonTasks } from '../../apps/model/device.ts';
import { searchable, shorten } from '../../apps/model/text.ts';
import type { Deadline } from '../../core/deadline.ts';
import { TillerError } from '../../core/errors.ts';
import { METHOD_NOT_FOUND, rpcCodeOf, type VmService } from './vm-service.ts';

const INSPECTOR = 'ext.flutter.inspector';
const DEFAULT_MAX_NODES = 200;

/** Newest first. The oldest gives no texts. */
const TREE_CALLS = ['getRootWidgetTree', 'getRootWidgetSummaryTreeWithPreviews', 'getRootWidgetSummaryTree'];

/** Only the full details have a widget's location in the source. */
const TREE_OPTIONS = { isSummaryTree: 'true', withPreviews: 'true', fullDetails: 'true' };

// Children are parsed as they are reached, since a tree can be deeper than the stack.
const nodeSchema = z.object({
  description: z.string().nullish(),
  widgetRuntimeType: z.string().nullish(),
  textPreview: z.string().nullish(),
  valueId: z.string().nullish(),
  creationLocation: z.object({ file: z.string(), line: z.number(), column: z.number() }).optional().catch(undefined),
  children: z.array(z.unknown()).nullish(),
});

export type WidgetQuery = CommonTasks['widgets'];

/** The widgets that the app's own code creates, in tree order. */
export async function readWidgets(vm: VmService, isolateId: string, query: WidgetQuery, deadline: Deadline) {
  const group = `tiller-${randomUUID()}`;
  try {
    return listWidgets(await rootOf(vm, isolateId, group, deadline), query);
  } finally {
    // The inspector keeps every widget of a group from being collected.
    vm.tell(`${INSPECTOR}.disposeGroup`, { isolateId, objectGroup: group });
  }
}

async function rootOf(vm: VmService, isolateId: string, group: string, deadline: Deadline): Promise<unknown> {
  // The calls differ in what they name the group.
  const params = { isolateId, groupName: group, objectGroup: group, ...TREE_OPTIONS };
  const schema = z.object({ result: z.unknown().optional() });
  for (const name of TREE_CALLS) {
    try {
      const { result } = await vm.call(`${INSPECTOR}.${name}`, params, schema, deadline);
      if (result) return result;
      throw new TillerError('no_widgets', 'The app has no widgets yet. Try again once it has drawn its first screen.');
    } catch (error) {
      if (rpcCodeOf(error) !== METHOD_NOT_FOUND) throw error;
    }
  }
  const message = 'This build has no widget inspector. Run a debug build, or read the screen through its native tree.';
  throw new TillerError('no_widget_inspector', message);
}

function listWidgets(root: unknown, { textFilter = '', maxNodes = DEFAULT_MAX_NODES, maxDepth }: WidgetQuery) {
  const wanted = searchable(textFilter);
  const nodes: object[] = [];
  const waiting = [{ data: root, depth: 0 }];
  let [matchedNodes, scannedNodes, truncated] = [0, 0, false];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { depth } = next;
    const node = nodeSchema.safeParse(next.data).data;
    truncated ||= !node;
    if (!node) continue;
    scannedNodes++;
    const { description, textPreview: text, creationLocation: at, valueId } = node;
    const children = node.children ?? [];
    if (depth === maxDepth) truncated ||= children.length > 0;
    else for (const data of children.toReversed()) waiting.push({ data, depth: depth + 1 });
    // A description is the type, then a dash and the key, as in TextField-[<'email'>].
    const [, described = 'Widget', key] = /^([^-]+)(?:-(\[.*\]))?/s.exec(description ?? '') ?? [];
    const type = node.widgetRuntimeType ?? described;
    if (![type, key, text].some((part) => part && searchable(part).includes(wanted))) continue;
    if (++matchedNodes > maxNodes) continue;
    nodes.push({
      type,
      ...(key && { key: shorten(key, 200) }),
      ...(text && { text: shorten(text, 500) }),
      depth,
      valueId,
      ...(at && { location: `${at.file.replace(/^file:\/\//, '')}:${at.line}:${at.column}` }),
    });
  }
  return { nodes, matchedNodes, scannedNodes, truncated: truncated || matchedNodes > nodes.length };
}
