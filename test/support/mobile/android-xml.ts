import type { Widget } from './app.ts';
import { type App, type Box, KEYBOARD, type Placed, SCALE, SCREEN, scrollRange, shownValue, tappable } from './app.ts';
import type { Phone } from './phone.ts';
import { toXml, type XmlNode } from './xml.ts';

export const IME = 'com.google.android.inputmethod.latin';
const DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>";

const CLASSES: Record<Widget['kind'], [native: string, flutter: string]> = {
  text: ['android.widget.TextView', 'android.view.View'],
  button: ['android.widget.Button', 'android.widget.Button'],
  field: ['android.widget.EditText', 'android.widget.EditText'],
  switch: ['android.widget.Switch', 'android.widget.Switch'],
  list: ['androidx.recyclerview.widget.RecyclerView', 'android.widget.ScrollView'],
  row: ['android.widget.LinearLayout', 'android.view.View'],
  group: ['android.view.ViewGroup', 'android.view.View'],
  image: ['android.widget.ImageView', 'android.widget.ImageView'],
  webview: ['android.webkit.WebView', 'android.webkit.WebView'],
};

/** An accessibility node. */
interface View {
  class: string;
  box: Box;
  text?: string;
  desc?: string;
  id?: string;
  clickable?: boolean;
  focused?: boolean;
  showingHint?: boolean;
  widget?: Widget;
  children?: View[];
}

export const bounds = (box: Box) => {
  const [left, top, right, bottom] = box.map((side) => Math.round(side * SCALE));
  return `[${left},${top}][${right},${bottom}]`;
};

/** A native field that is empty gives its hint as its text. */
export const fieldText = (field: Widget, flutter: boolean) => shownValue(field) || (flutter ? '' : (field.hint ?? ''));

function views(placed: Placed[], app: App, flutter: boolean): View[] {
  return placed.flatMap(({ widget, shown, children }) => {
    if (!shown) return [];
    const field = widget.kind === 'field';
    const merged = [widget.label, widget.text].filter(Boolean).join('\n') || undefined;
    const ownText = flutter ? '' : widget.text;
    return {
      class: CLASSES[widget.kind][flutter ? 1 : 0],
      box: shown,
      text: field ? fieldText(widget, flutter) : ownText,
      desc: flutter ? merged : widget.label,
      id: !widget.id || flutter || widget.id.includes(':id/') ? widget.id : `${app.id}:id/${widget.id}`,
      clickable: tappable(widget),
      focused: app.focus === widget,
      showingHint: field && !flutter && !widget.value && Boolean(widget.hint),
      widget,
      children: views(children, app, flutter),
    };
  });
}

const wrap = (name: string, box: Box, children: View[], id?: string): View => ({ class: name, box, children, id });
const frameLayout = (box: Box, children: View[], id?: string) => wrap('android.widget.FrameLayout', box, children, id);

function appWindow(phone: Phone): View {
  const app = phone.device.active;
  const flutter = phone.isFlutter(app);
  const box = (phone.device.dialog && app.screen.widgets[0]?.box) || SCREEN;
  let content = views(app.layout(), app, flutter);
  if (flutter)
    content = [frameLayout(box, [wrap('android.view.View', box, [wrap('android.view.View', box, content)])])];
  return frameLayout(box, [
    wrap('android.widget.LinearLayout', box, [frameLayout(box, content, 'android:id/content')]),
  ]);
}

const STATUS_BAR = frameLayout(
  [0, 0, 400, 24],
  [
    { class: 'android.widget.TextView', id: 'com.android.systemui:id/clock', text: '9:41', box: [8, 0, 48, 24] },
    { class: 'android.widget.LinearLayout', desc: 'Battery 100 percent.', box: [370, 0, 392, 24] },
  ],
);

const KEYS = ['qwertyuiop', 'asdfghjkl', 'zxcvbnm']
  .map((row) => [...row])
  .concat([['Shift', 'Space', 'Delete', 'Done']])
  .flatMap((row, line) =>
    row.map((desc, column): View => {
      const [width, top] = [Math.floor(400 / row.length), KEYBOARD[1] + line * 75];
      const key = frameLayout([column * width, top, (column + 1) * width, top + 75], []);
      return { ...key, desc, id: `${IME}:id/key_pos_${line}_${column}`, clickable: true };
    }),
  );

function states({ widget, clickable = false, focused = false }: View) {
  const range = widget?.kind === 'list' ? scrollRange(widget) : { x: 0, y: 0 };
  return {
    checkable: widget?.kind === 'switch',
    checked: widget?.checked ?? false,
    clickable,
    enabled: widget?.enabled ?? true,
    focusable: clickable || widget?.kind === 'list',
    focused,
    scrollable: range.x + range.y > 0,
    'long-clickable': Boolean(widget?.onLongPress) || widget?.kind === 'field',
    password: widget?.password ?? false,
    selected: false,
  };
}

function stockNode(view: View, index: number, owner: string): XmlNode {
  const attributes = {
    index,
    text: view.text ?? '',
    'resource-id': view.id ?? '',
    class: view.class,
    package: owner,
    'content-desc': view.desc ?? '',
    ...states(view),
    bounds: bounds(view.box),
    'drawing-order': index,
    hint: view.widget?.hint ?? '',
  };
  return { tag: 'node', attributes, children: (view.children ?? []).map((child, at) => stockNode(child, at, owner)) };
}

function appiumNode(view: View, index: number, owner: string): XmlNode {
  const attributes = {
    index,
    package: owner,
    class: view.class,
    text: view.text ?? '',
    'content-desc': view.desc,
    'resource-id': view.id,
    ...states(view),
    bounds: bounds(view.box),
    displayed: true,
    hint: view.widget?.hint,
    'showing-hint': view.showingHint ?? false,
  };
  const children = (view.children ?? []).map((child, at) => appiumNode(child, at, owner));
  return { tag: view.class, attributes, children };
}

/** The app's widgets whose nodes have these attributes in the helper's source. */
export function widgetsWith(phone: Phone, wanted: Record<string, string>): Widget[] {
  const within = (view: View): Widget[] => {
    const { attributes } = appiumNode(view, 0, phone.device.active.id);
    const fits = Object.entries(wanted).every(([name, value]) => String(attributes[name]) === value);
    return [...(fits && view.widget ? [view.widget] : []), ...(view.children ?? []).flatMap(within)];
  };
  return within(appWindow(phone));
}

/** What `uiautomator dump` writes. */
export function stockDump(phone: Phone): string {
  const children = [stockNode(appWindow(phone), 0, phone.device.active.id)];
  return DECLARATION + toXml({ tag: 'hierarchy', attributes: { rotation: 0 }, children });
}

/** What the helper gives as its source. A frozen app's window has no root, and is skipped. */
export function appiumSource(phone: Phone, allWindows: boolean): string {
  const { active, listening } = phone.device;
  const windows: [View, string][] = [];
  if (allWindows) windows.push([STATUS_BAR, 'com.android.systemui']);
  if (allWindows && active.keyboardUp) windows.push([frameLayout(KEYBOARD, KEYS), IME]);
  if (listening) windows.push([appWindow(phone), active.id]);
  const attributes = { index: 0, class: 'hierarchy', rotation: 0, width: SCREEN[2] * SCALE, height: SCREEN[3] * SCALE };
  const children = windows.map(([view, owner], index) => appiumNode(view, index, owner));
  return `${DECLARATION}\n${toXml({ tag: 'hierarchy', attributes, children }, '')}`.replaceAll('\n', '\r\n');
}
