export type Box = [left: number, top: number, right: number, bottom: number];
export type Point = { x: number; y: number };

/** In points. Both platforms show two pixels a point. */
export const SCREEN: Box = [0, 0, 400, 800];
export const KEYBOARD: Box = [0, 500, 400, 800];
export const SCALE = 2;

const LONG_PRESS_MS = 500;
/** A finger that moves less than this has stayed in place. */
const SLOP = 8;
const CHARACTER_WIDTH = 8;

export interface Widget {
  kind: 'text' | 'button' | 'field' | 'switch' | 'list' | 'row' | 'group' | 'image' | 'webview';
  text?: string;
  label?: string;
  id?: string;
  hint?: string;
  value?: string;
  password?: boolean;
  checked?: boolean;
  enabled?: boolean;
  /** On the screen, with every list around it at its start. */
  box: Box;
  children?: Widget[];
  /** How far a list has scrolled. */
  scroll?: Point;
  onTap?(): void;
  onLongPress?(): void;
  /** Gets all that the field would hold after an edit, and gives what it does hold. */
  onInput?(typed: string): string;
}

export interface Screen {
  /** The activity, such as `.MainActivity`. */
  name: string;
  widgets: Widget[];
}

/** A widget where scrolling has put it. `shown` is the part that can be seen. */
export interface Placed {
  widget: Widget;
  box: Box;
  shown: Box | undefined;
  children: Placed[];
}

export interface AppOptions {
  name?: string;
  debuggable?: boolean;
  /** The runtime permissions that its manifest asks for. */
  permissions?: string[];
  /** The URL schemes that it opens. */
  schemes?: string[];
  onLink?(url: string): void;
}

export const inside = ([left, top, right, bottom]: Box, { x, y }: Point) =>
  x >= left && x < right && y >= top && y < bottom;

export const flatten = (placed: Placed[]): Placed[] => placed.flatMap((one) => [one, ...flatten(one.children)]);

export const tappable = (widget: Widget) =>
  Boolean(widget.onTap || widget.onLongPress) || ['button', 'field', 'switch'].includes(widget.kind);

export const shownValue = ({ value = '', password }: Widget) => (password ? '•'.repeat(value.length) : value);

/** How far a list can scroll. */
export function scrollRange({ box, children = [] }: Widget): Point {
  const beyond = (side: 2 | 3) => Math.max(0, ...children.map((child) => child.box[side] - box[side]));
  return { x: beyond(2), y: beyond(3) };
}

function overlap(a: Box, b: Box | undefined): Box | undefined {
  if (!b) return undefined;
  const box: Box = [Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])];
  return box[0] < box[2] && box[1] < box[3] ? box : undefined;
}

const clamp = (value: number, most: number) => Math.max(0, Math.min(value, most));

function scrollOf(widget: Widget): Point {
  if (!widget.scroll) return { x: 0, y: 0 };
  const range = scrollRange(widget);
  return { x: clamp(widget.scroll.x, range.x), y: clamp(widget.scroll.y, range.y) };
}

function place(widgets: Widget[], by: Point, clip: Box | undefined): Placed[] {
  return widgets.map((widget) => {
    const [left, top, right, bottom] = widget.box;
    const box: Box = [left - by.x, top - by.y, right - by.x, bottom - by.y];
    const shown = overlap(box, clip);
    const { x, y } = scrollOf(widget);
    const children = place(widget.children ?? [], { x: by.x + x, y: by.y + y }, widget.kind === 'list' ? shown : clip);
    return { widget, box, shown, children };
  });
}

/** The topmost widget at a point, then its ancestors. */
function hit(placed: Placed[], at: Point): Placed[] {
  for (const one of placed.toReversed()) {
    const below = hit(one.children, at);
    if (below.length || (one.shown && inside(one.shown, at))) return [...below, one];
  }
  return [];
}

const nameOf = (widget?: Widget) => widget?.text ?? widget?.label ?? widget?.id ?? '';

/** An app's screens and state, on no platform in particular. */
export class App {
  /** The text, label or id of what each tap reached, and '' for a tap that reached nothing that takes taps. */
  readonly taps: string[] = [];
  readonly longPresses: string[] = [];
  readonly links: string[] = [];
  keyboardTaps = 0;
  enters = 0;
  screens: Screen[] = [];
  focus: Widget | undefined;
  keyboardUp = false;
  name: string;
  debuggable: boolean;
  permissions: string[];
  #cursor = 0;
  #allSelected = false;

  /** Only an app that is given as a function loses its widgets' state when it is stopped. */
  constructor(
    readonly id: string,
    private readonly first: Widget[] | ((app: App) => Screen),
    readonly options: AppOptions = {},
  ) {
    this.name = options.name ?? id.replace(/.*\./, '').replace(/./, (letter) => letter.toUpperCase());
    this.debuggable = options.debuggable ?? true;
    this.permissions =
      options.permissions ??
      ['CAMERA', 'ACCESS_FINE_LOCATION', 'POST_NOTIFICATIONS'].map((name) => `android.permission.${name}`);
    this.reset();
  }

  get screen(): Screen {
    return this.screens.at(-1) ?? { name: '', widgets: [] };
  }

  reset(): void {
    this.screens = [];
    this.push(Array.isArray(this.first) ? { name: '.MainActivity', widgets: this.first } : this.first(this));
  }

  push(screen: Screen): void {
    this.blur();
    this.screens.push(screen);
  }

  /** False on the first screen, which stays. */
  pop(): boolean {
    this.blur();
    return this.screens.length > 1 && Boolean(this.screens.pop());
  }

  /** Replaces what the current screen holds. */
  show(widgets: Widget[]): void {
    this.screen.widgets = widgets;
    if (this.focus && !this.locate(this.focus)) this.blur();
  }

  blur(): void {
    this.focus = undefined;
    this.keyboardUp = false;
  }

  layout(): Placed[] {
    return place(this.screen.widgets, { x: 0, y: 0 }, SCREEN);
  }

  locate(widget: Widget): Placed | undefined {
    return flatten(this.layout()).find((one) => one.widget === widget);
  }

  /** The first widget of the current screen with this id, text or label. */
  widget(name: string): Widget {
    const found = flatten(this.layout()).find(({ widget }) => [widget.id, widget.text, widget.label].includes(name));
    if (!found) throw new Error(`${this.id} shows no "${name}".`);
    return found.widget;
  }

  /** False when it leaves the app. */
  back(): boolean {
    if (!this.keyboardUp) return this.pop();
    this.keyboardUp = false;
    return true;
  }

  openLink(url: string): void {
    this.links.push(url);
    this.options.onLink?.(url);
  }

  /** One finger, from going down to coming up. */
  touch(from: Point, to = from, ms = 0): void {
    const moved = Math.hypot(to.x - from.x, to.y - from.y) > SLOP;
    if (this.keyboardUp && inside(KEYBOARD, from)) {
      this.keyboardTaps++;
      return;
    }
    const path = hit(this.layout(), from);
    const target = path.find(({ widget }) => tappable(widget));
    const enabled = target?.widget.enabled !== false;
    if (moved) this.#scroll(path, { x: from.x - to.x, y: from.y - to.y });
    else if (ms >= LONG_PRESS_MS && target?.widget.onLongPress && enabled) {
      this.longPresses.push(nameOf(target.widget));
      target.widget.onLongPress();
    } else {
      // As on a phone, holding something that takes no long press is a tap.
      this.taps.push(enabled ? nameOf(target?.widget) : '');
      if (target && enabled) this.#tap(target, from);
    }
  }

  #scroll(path: Placed[], by: Point): void {
    const axis = Math.abs(by.x) > Math.abs(by.y) ? 'x' : 'y';
    const list = path.find(({ widget }) => widget.kind === 'list' && scrollRange(widget)[axis] > 0)?.widget;
    if (!list) return;
    const now = scrollOf(list);
    list.scroll = { ...now, [axis]: clamp(Math.round(now[axis] + by[axis]), scrollRange(list)[axis]) };
  }

  #tap({ widget, box }: Placed, at: Point): void {
    if (widget.kind === 'switch') widget.checked = !widget.checked;
    // The cursor goes where the finger was, which in a long text is not the end.
    if (widget.kind === 'field') this.focusOn(widget, Math.round((at.x - box[0]) / CHARACTER_WIDTH));
    widget.onTap?.();
  }

  focusOn(field: Widget, cursor = Infinity): void {
    this.focus = field;
    this.keyboardUp = true;
    this.moveCursor(cursor);
  }

  moveCursor(to: number): void {
    this.#cursor = clamp(to, [...(this.focus?.value ?? '')].length);
    this.#allSelected = false;
  }

  selectAll(): void {
    this.#allSelected = true;
  }

  setValue(field: Widget, value: string): void {
    field.value = field.onInput?.(value) ?? value;
    if (field === this.focus) this.moveCursor(Infinity);
  }

  /** Types at the cursor. With no focus the keys are lost. */
  type(text: string): void {
    this.#edit(0, 0, text);
  }

  erase(direction: 'backward' | 'forward'): void {
    this.#edit(Number(direction === 'backward'), Number(direction === 'forward'), '');
  }

  #edit(before: number, after: number, text: string): void {
    if (!this.focus) return;
    const held = this.#allSelected ? [] : [...(this.focus.value ?? '')];
    const head = held.slice(0, Math.max(0, this.#cursor - before)).join('') + text;
    const tail = held.slice(this.#cursor + after).join('');
    this.setValue(this.focus, head + tail);
    if (tail) this.moveCursor([...head].length);
  }
}

const TEXTS = { title: 'Sign in to Shop', wrong: 'Wrong email or password', welcome: 'Welcome, Ada' };
const ACCOUNT = { email: 'ada@example.com', password: 's3cret pass' };

function homeScreen(app: App): Screen {
  let count = 0;
  const counter: Widget = { kind: 'text', id: 'count', text: 'Count: 0', box: [200, 130, 380, 170] };
  const list: Widget = { kind: 'list', id: 'items', box: [0, 190, 400, 730] };
  const fill = (items: number[]) => {
    list.children = items.map((item, index): Widget => {
      const top = 190 + index * 56;
      const onTap = () => fill(items.filter((other) => other !== item));
      const children: Widget[] = [
        { kind: 'text', text: `Item ${item}`, box: [20, top + 8, 260, top + 48] },
        { kind: 'button', text: 'Delete', box: [290, top + 8, 380, top + 48], onTap },
      ];
      return { kind: 'row', box: [0, top, 400, top + 56], children };
    });
  };
  fill(Array.from({ length: 40 }, (_, index) => index + 1));
  const add = () => {
    counter.text = `Count: ${++count}`;
  };
  const profile = () =>
    app.push({ name: '.ProfileActivity', widgets: [{ kind: 'text', text: ACCOUNT.email, box: [20, 80, 380, 120] }] });
  return {
    name: '.HomeActivity',
    widgets: [
      { kind: 'text', text: TEXTS.welcome, box: [20, 80, 380, 120] },
      { kind: 'button', id: 'add', text: 'Add one', box: [20, 130, 180, 170], onTap: add },
      counter,
      list,
      { kind: 'button', id: 'profile', text: 'Profile', box: [140, 740, 260, 790], onTap: profile },
    ],
  };
}

function loginScreen(app: App): Screen {
  const email: Widget = { kind: 'field', id: 'email', hint: 'Email', box: [20, 150, 380, 200] };
  const password: Widget = {
    kind: 'field',
    id: 'password',
    hint: 'Password',
    password: true,
    box: [20, 220, 380, 270],
  };
  const onTap = () => {
    const right = email.value === ACCOUNT.email && password.value === ACCOUNT.password;
    app.show(right ? form : [...form, { kind: 'text', id: 'error', text: TEXTS.wrong, box: [20, 360, 380, 390] }]);
    if (right) app.push(homeScreen(app));
  };
  const form: Widget[] = [
    { kind: 'text', id: 'title', text: TEXTS.title, box: [20, 80, 380, 120] },
    email,
    password,
    { kind: 'button', id: 'submit', text: 'Sign in', box: [20, 290, 380, 340], onTap },
  ];
  return { name: '.MainActivity', widgets: form };
}

export const loginApp = () => new App('com.example.shop', loginScreen, { schemes: ['shop'] });

/** The flow of `loginApp` as a web page. */
export const LOGIN_PAGE = `<!doctype html><meta charset="utf-8"><title>Shop</title>
<form>
  <h1>${TEXTS.title}</h1>
  <input data-testid="email" name="email" placeholder="Email" aria-label="Email">
  <input data-testid="password" name="password" type="password" placeholder="Password" aria-label="Password">
  <button data-testid="submit">Sign in</button>
  <p data-testid="error" hidden>${TEXTS.wrong}</p>
</form>
<main hidden>
  <h1>${TEXTS.welcome}</h1>
  <button data-testid="add">Add one</button>
  <p data-testid="count">Count: 0</p>
  <ul data-testid="items">${Array.from({ length: 40 }, (_, index) => `<li><span>Item ${index + 1}</span> <button>Delete</button></li>`).join('')}</ul>
  <button data-testid="profile">Profile</button>
</main>
<script>
  const part = (id) => document.querySelector('[data-testid=' + id + ']');
  const form = document.querySelector('form');
  let count = 0;
  form.onsubmit = (event) => {
    event.preventDefault();
    const right = part('email').value === '${ACCOUNT.email}' && part('password').value === '${ACCOUNT.password}';
    part('error').hidden = form.hidden = right;
    document.querySelector('main').hidden = !right;
  };
  part('add').onclick = () => (part('count').textContent = 'Count: ' + ++count);
  part('items').onclick = (event) => event.target.closest('button')?.parentElement.remove();
  part('profile').onclick = () => (document.querySelector('main').textContent = '${ACCOUNT.email}');
</script>`;
