import { type App, type Box, KEYBOARD, type Placed, shownValue, type Widget } from './app.ts';
import type { Json } from './webdriver.ts';
import { toXml, type XmlNode } from './xml.ts';

export const BACK_BUTTON: Box = [0, 24, 90, 68];
export const RETURN_KEY = { id: 'Return', label: 'return' };

const TYPES: Record<Widget['kind'], string> = {
  text: 'StaticText',
  button: 'Button',
  field: 'TextField',
  switch: 'Switch',
  list: 'Table',
  row: 'Cell',
  group: 'Other',
  image: 'Image',
  webview: 'WebView',
};

/** One element of an XCTest snapshot. */
export interface Element {
  type: string;
  box: Box;
  id?: string;
  label?: string;
  value?: string;
  placeholder?: string;
  enabled?: boolean;
  visible?: boolean;
  focused?: boolean;
  children?: Element[];
}

export const rect = ([left, top, right, bottom]: Box) => ({
  x: left,
  y: top,
  width: right - left,
  height: bottom - top,
});

/** An empty field gives its placeholder as its value. */
export function elementValue(widget: Widget): string | undefined {
  if (widget.kind === 'field') return shownValue(widget) || widget.hint;
  if (widget.kind === 'switch') return widget.checked ? '1' : '0';
  return widget.kind === 'text' ? widget.text : widget.value;
}

function elements(placed: Placed[], app: App, covered: boolean): Element[] {
  return placed.map(({ widget, box, shown, children }) => ({
    type: widget.password ? 'SecureTextField' : TYPES[widget.kind],
    box,
    id: widget.id,
    label: widget.label ?? widget.text ?? (widget.kind === 'field' ? '' : undefined),
    value: elementValue(widget),
    placeholder: widget.hint,
    enabled: widget.enabled,
    visible: shown !== undefined && !covered && !(app.keyboardUp && shown[1] >= KEYBOARD[1]),
    focused: app.focus === widget,
    children: elements(children, app, covered),
  }));
}

const title = (name = '') => name.replace(/^\.|Activity$/g, '');

function navigationBar(app: App, visible: boolean): Element[] {
  if (app.screens.length < 2) return [];
  const back: Element = { type: 'Button', box: BACK_BUTTON, id: 'BackButton', label: 'Back', visible };
  return [{ type: 'NavigationBar', box: [0, 24, 400, 68], id: title(app.screen.name), visible, children: [back] }];
}

function keyboard(): Element {
  const keys = ['qwertyuiop', 'asdfghjkl', 'zxcvbnm'].flatMap((row, line) =>
    [...row].map((label, column): Element => {
      const [left, top] = [column * 40, KEYBOARD[1] + line * 75];
      return { type: 'Key', label, box: [left, top, left + 40, top + 75] };
    }),
  );
  const enter: Element = { type: 'Button', ...RETURN_KEY, box: [300, 725, 400, 800] };
  return { type: 'Keyboard', box: KEYBOARD, children: [...keys, enter] };
}

function alertOf(alert: App): Element[] {
  return elements(alert.layout(), alert, false).map((panel) => ({
    ...panel,
    type: 'Alert',
    label: panel.children?.[0]?.label,
  }));
}

/** `covered` is for an alert that is over the app, whether or not it is in this tree. */
export function snapshot(app: App, screen: Box, covered: boolean, alert: App | undefined): Element {
  const window = (children: Element[]): Element => ({
    type: 'Window',
    box: screen,
    children: [{ type: 'Other', box: screen, children }],
  });
  const windows = [window([...navigationBar(app, !covered), ...elements(app.layout(), app, covered)])];
  if (alert) windows.push(window(alertOf(alert)));
  if (app.keyboardUp) windows.push(window([keyboard()]));
  return { type: 'Application', box: screen, label: app.name, children: windows };
}

const accessible = ({ type, children }: Element) => !children?.length && type !== 'Other';

function xmlNode(element: Element, index: number, excluded: string[]): XmlNode {
  const type = `XCUIElementType${element.type}`;
  const attributes = Object.entries({
    type,
    value: element.value,
    name: element.id || element.label || undefined,
    label: element.label,
    enabled: element.enabled ?? true,
    visible: element.visible ?? true,
    accessible: accessible(element),
    ...rect(element.box),
    index,
    placeholderValue: element.placeholder,
  }).filter(([name]) => !excluded.includes(name));
  const children = (element.children ?? []).map((child, at) => xmlNode(child, at, excluded));
  return { tag: type, attributes: Object.fromEntries(attributes), children };
}

export const xmlSource = (root: Element, excluded: string[]) =>
  `<?xml version="1.0" encoding="UTF-8"?>\n${toXml(xmlNode(root, 0, excluded), '')}\n`;

export function jsonSource(element: Element, excluded: string[]): Json {
  const { x, y, width, height } = rect(element.box);
  const flag = (name: string, key: string, on: boolean) => (excluded.includes(name) ? {} : { [key]: on ? '1' : '0' });
  return {
    type: element.type,
    rawIdentifier: element.id ?? null,
    name: element.id || element.label || null,
    label: element.label ?? null,
    value: element.value ?? null,
    rect: { x, y, width, height },
    frame: `{{${x}, ${y}}, {${width}, ${height}}}`,
    ...flag('enabled', 'isEnabled', element.enabled ?? true),
    ...flag('visible', 'isVisible', element.visible ?? true),
    ...flag('accessible', 'isAccessible', accessible(element)),
    ...flag('focused', 'isFocused', element.focused ?? false),
    placeholderValue: element.placeholder,
    children: element.children?.length ? element.children.map((child) => jsonSource(child, excluded)) : undefined,
  };
}
