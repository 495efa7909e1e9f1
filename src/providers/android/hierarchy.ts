import { area, height, union, width } from '../../apps/model/geometry.ts';
import { KEYBOARD, type Overlay, type ScreenDump, TOAST, type Widget, walk } from '../native/widget.ts';
import { parseXml, unreadable, type XmlElement } from '../native/xml.ts';
import { SYSTEM_UI } from './windows.ts';

const ROLES: [kind: RegExp, role: string][] = [
  [/EditText$|AutoCompleteTextView$|SearchAutoComplete$/, 'input'],
  [/Switch(Compat|Material)?$|ToggleButton$/, 'switch'],
  [/CheckBox$|CheckedTextView$/, 'checkbox'],
  [/RadioButton$/, 'radio'],
  [/Button$/, 'button'],
  [/SeekBar$|RatingBar$/, 'slider'],
  [/ProgressBar$/, 'progressbar'],
  [/Spinner$/, 'combobox'],
  [/ImageView$|\.Image$/, 'image'],
  [/WebView$/, 'document'],
  [/\$Tab$/, 'tab'],
  [/\.Toast$/, TOAST],
];

const LISTS = /RecyclerView$|ListView$|GridView$/;

/** A system bar is no thicker than this share of the screen. The notification shade is. */
const BAR_SHARE = 0.2;

export type Hierarchy = Omit<ScreenDump, 'front' | 'keyboardUp'>;

/** The tree of `uiautomator dump` or of the helper. What a vendor prints around it is passed over. */
export function parseHierarchy(output: string, keyboardApp?: string): Hierarchy {
  const [start, end] = [output.indexOf('<hierarchy'), output.indexOf('</hierarchy>')];
  if (start < 0 || end < start) throw unreadable('the device gave no whole tree. Observe again.');
  const source = output.slice(start, end + '</hierarchy>'.length);
  const { attributes, children } = parseXml(source);
  const roots = children.map((child) => widgetOf(child, undefined));
  const size = { right: Number(attributes.width) || 0, bottom: Number(attributes.height) || 0 };
  const bounds = roots.map((root) => root.bounds).reduce(union, { left: 0, top: 0, ...size });

  const windows: Widget[] = [];
  const covers: Overlay[] = [];
  for (const root of roots.filter(({ role }) => role !== TOAST)) {
    const isThin = height(root.bounds) < height(bounds) * BAR_SHARE || width(root.bounds) < width(bounds) * BAR_SHARE;
    // A keyboard's window reaches far above its keys.
    const keys = root.app === keyboardApp ? [...walk(root)].filter((it) => it.tappable && area(it.bounds) > 0) : [];
    if (keys.length > 0 && roots.some(({ app }) => app !== keyboardApp && app !== SYSTEM_UI)) {
      const top = Math.min(...keys.map((key) => key.bounds.top));
      covers.push({ name: KEYBOARD, bounds: { ...bounds, left: 0, top } });
    } else if (root.app === SYSTEM_UI && isThin) covers.push({ name: 'a system bar', bounds: root.bounds });
    else windows.push(root);
  }
  const [top] = windows;
  top?.children.push(...roots.flatMap((root) => (root.role === TOAST ? { ...root, parent: top } : [])));
  return { windows, covers, bounds, source };
}

function widgetOf({ tag, attributes, children }: XmlElement, parent: Widget | undefined): Widget {
  const is = (flag: string) => attributes[flag] === 'true';
  const { class: kind = tag, text = '', hint = '', 'content-desc': label = '' } = attributes;
  const [left = 0, top = 0, right = 0, bottom = 0] = attributes.bounds?.match(/-?\d{1,9}/g)?.map(Number) ?? [];
  const role = ROLES.find(([pattern]) => pattern.test(kind))?.[1] ?? (is('checkable') ? 'checkbox' : '');
  const showsHint = is('showing-hint') || (hint !== '' && text === hint && attributes['showing-hint'] === undefined);
  const widget: Widget = {
    kind,
    role,
    app: attributes.package ?? '',
    id: attributes['resource-id'] ?? '',
    text: role === 'input' || (role === 'switch' && /^(on|off)$/i.test(text)) ? '' : text,
    label,
    value: role === 'input' && !showsHint ? text : '',
    placeholder: hint || (showsHint ? text : ''),
    bounds: { left, top, right, bottom },
    showing: attributes.displayed === 'false' || attributes['visible-to-user'] === 'false' ? 'hidden' : 'shown',
    enabled: attributes.enabled !== 'false',
    checked: is('checkable') ? is('checked') : undefined,
    focused: is('focused'),
    selected: is('selected'),
    password: is('password'),
    tappable: is('clickable') || is('long-clickable'),
    scrollable: is('scrollable'),
    layer: attributes['drawing-order'] === undefined ? undefined : Number(attributes['drawing-order']),
    children: [],
    parent,
  };
  if (widget.password && role !== 'input') Object.assign(widget, { role: 'input', text: '', value: text });
  widget.children = children.map((child) => widgetOf(child, widget));
  // Compose says what a clickable view is with an empty child of that class.
  const marker = widget.children.find((it) => it.role === 'button' && !it.tappable && !it.text && !it.label);
  if (marker && widget.tappable && role === '') [widget.role, marker.role] = ['button', ''];
  if (LISTS.test(kind) || (widget.scrollable && widget.children.length > 1))
    for (const row of widget.children) row.role ||= row.children.length > 0 ? 'listitem' : '';
  return widget;
}
