import { z } from 'zod';
import { area, type Bounds, containsPoint, intersect, pointIn } from '../../apps/model/geometry.ts';
import { comparable } from '../../apps/model/text.ts';
import { KEYBOARD, nameOfWidget, type Overlay, type Widget, walk } from '../native/widget.ts';
import { parseXml, unreadable, type XmlElement } from '../native/xml.ts';

const KINDS_BY_ROLE = {
  button: ['Button', 'Icon', 'MenuItem'],
  link: ['Link'],
  input: ['TextField', 'SecureTextField', 'SearchField', 'TextView'],
  switch: ['Switch', 'Toggle'],
  checkbox: ['CheckBox'],
  radio: ['RadioButton'],
  slider: ['Slider'],
  combobox: ['PickerWheel'],
  tab: ['Tab'],
  image: ['Image'],
  listitem: ['Cell'],
  dialog: ['Alert', 'Sheet'],
  document: ['WebView'],
  progressbar: ['ActivityIndicator', 'ProgressIndicator'],
};

const ROLES = new Map(Object.entries(KINDS_BY_ROLE).flatMap(([role, kinds]) => kinds.map((kind) => [kind, role])));
const SPEAKING = ['StaticText', 'Button', 'Link', 'MenuItem'];
const FIELDS = ['TextField', 'SecureTextField', 'SearchField'];
const TAPPABLE = ['Button', 'Icon', 'Link', 'Cell', 'MenuItem', 'Switch', 'Toggle', ...FIELDS];
const SCROLLING = ['Table', 'CollectionView', 'ScrollView'];
const BARS = ['NavigationBar', 'TabBar', 'Toolbar'];

const word = z.coerce.string().nullish();

/** `/source?format=json`, put in the terms of the XML. */
const jsonElement: z.ZodType<XmlElement> = z.lazy(() =>
  z
    .object({
      type: z.string(),
      rawIdentifier: word,
      name: word,
      label: word,
      value: word,
      placeholderValue: word,
      traits: word,
      isVisible: word,
      isEnabled: word,
      rect: z.record(z.string(), z.coerce.string()),
      children: z.array(jsonElement).default([]),
    })
    .transform(({ type, rect, children, isVisible, isEnabled, rawIdentifier, ...words }) => {
      const flags = { visible: String(isVisible !== '0'), enabled: String(isEnabled !== '0') };
      const given = Object.entries({ ...words, name: rawIdentifier ?? words.name }).filter(([, text]) => text != null);
      return { tag: type, attributes: { ...Object.fromEntries(given), ...rect, ...flags }, children };
    }),
);

/** WebDriverAgent's tree, as XML or as JSON. */
export function parseSource(value: unknown) {
  const document = typeof value === 'string' ? parseXml(value) : jsonElement.safeParse(value).data;
  const application = document?.tag === 'AppiumAUT' ? document.children[0] : document;
  if (!application) throw unreadable('WebDriverAgent gave no tree. Observe again.');
  const root = widgetOf(application, undefined);
  const all = [...walk(root)];
  const shown = (...kinds: string[]) => all.filter((it) => kinds.includes(it.kind) && it.showing === 'shown');

  const [keys] = shown('Keyboard').filter(({ bounds }) => area(intersect(bounds, root.bounds)) > 0);
  const keyboard = keys && { ...keys.bounds, bottom: root.bounds.bottom };
  const dialogs = shown('Alert', 'Sheet');
  const bars = dialogs.length > 0 ? [] : shown(...BARS);
  const covers: Overlay[] = [
    ...(keyboard ? [{ name: KEYBOARD, bounds: keyboard, widget: keys }] : []),
    ...dialogs.map((widget) => ({ name: widget.kind, bounds: root.bounds, widget })),
    ...bars.map((widget) => ({ name: widget.kind, bounds: widget.bounds, widget })),
  ];
  // Which screen this is: iOS has no name for one, but for its title.
  const heading = [...shown('NavigationBar'), ...dialogs].map(({ id }) => id).join('/');
  settleShowing(root, root.bounds, keyboard);
  dropEchoes(root);
  // Its keys would fill the observation. The one that submits is worth having.
  if (keys)
    keys.children = [...walk(keys)]
      .filter(({ kind }) => kind === 'Button')
      .map((it) => Object.assign(it, { parent: keys }));
  const source = typeof value === 'string' ? value : JSON.stringify(value);
  return { windows: [root], covers, keyboardUp: keyboard !== undefined, bounds: root.bounds, source, heading };
}

function widgetOf({ tag, attributes, children }: XmlElement, parent: Widget | undefined): Widget {
  const kind = tag.replace(/^XCUIElementType/, '');
  const { name = '', label = '', value = '', placeholderValue = '', traits = '' } = attributes;
  const [x = 0, y = 0, width = 0, height = 0] = ['x', 'y', 'width', 'height'].map(
    (it) => Math.round(Number(attributes[it])) || 0,
  );
  // A text view inside a link only shows it.
  const role = kind === 'TextView' && parent?.kind === 'Link' ? '' : (ROLES.get(kind) ?? '');
  const isToggle = ['switch', 'checkbox', 'radio'].includes(role);
  const speaks = SPEAKING.includes(kind);
  const widget: Widget = {
    kind,
    role,
    app: '',
    id: name,
    text: speaks ? label || (kind === 'StaticText' ? value : '') : '',
    label,
    value: isToggle || speaks || value === placeholderValue ? '' : value,
    placeholder: placeholderValue,
    bounds: { left: x, top: y, right: x + width, bottom: y + height },
    showing: attributes.visible === 'false' ? 'hidden' : 'shown',
    enabled: attributes.enabled !== 'false',
    checked: isToggle ? value === '1' : undefined,
    focused: undefined,
    selected: /\bSelected\b/.test(traits) || (kind === 'Button' && value === '1'),
    password: kind === 'SecureTextField',
    tappable: TAPPABLE.includes(kind),
    scrollable: SCROLLING.includes(kind),
    layer: undefined,
    children: [],
    parent,
  };
  widget.children = children.map((child) => widgetOf(child, widget));
  return widget;
}

/** iOS calls invisible what is scrolled away, what is under the keyboard, and what is really gone. */
function settleShowing(widget: Widget, screen: Bounds, keyboard: Bounds | undefined, inList = false): void {
  for (const child of widget.children) {
    const middle = pointIn(child.bounds);
    if (child.showing === 'hidden' && area(child.bounds) > 0) {
      const isScrolledAway = inList && (!containsPoint(screen, middle) || child.kind === 'Cell');
      if (widget.showing === 'offscreen' || (widget.showing === 'shown' && isScrolledAway)) child.showing = 'offscreen';
      else if (widget.showing === 'shown' && keyboard && containsPoint(keyboard, middle)) child.showing = 'shown';
    }
    settleShowing(child, screen, keyboard, inList || (child.scrollable && child.showing === 'shown'));
  }
}

/** Containers repeat the labels of what they hold, and a name falls back to the label. Gives the names in this branch. */
function dropEchoes(widget: Widget): string[] {
  const inner = widget.children.flatMap(dropEchoes);
  const label = comparable(widget.label);
  const isContainer = ['', 'listitem', 'dialog'].includes(widget.role) && widget.kind !== 'StaticText';
  const isScrollBar = /scroll bar, \d+ page/.test(label);
  if (widget.kind === 'Application' || isScrollBar || (isContainer && inner.some((name) => label.includes(name)))) {
    if (widget.id === widget.label) widget.id = '';
    [widget.label, widget.value] = ['', ''];
  }
  const name = comparable(nameOfWidget(widget));
  return name === '' ? inner : [name, ...inner];
}
