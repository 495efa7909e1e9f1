import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Icon, type IconName } from './icons.tsx';
import { post } from './post.ts';
import { chordFor, offerLabel } from './words.ts';

interface ButtonProps {
  action: string;
  /** The same in every language. Default: the action. */
  id?: string;
  /** For an action whose argument is in a field. */
  argument?(): string;
  /** Sets the page's own state before the action runs. */
  before?(): void;
  /** Default: the action's label. */
  name?: string;
  /** The block that the action is about. */
  block?: number | undefined;
  kind?: 'button' | 'toggle' | 'tab' | 'row' | 'item' | 'link';
  state?: 'on' | 'off' | 'selected' | 'open' | 'closed' | undefined;
  /** Disables it. */
  why?: string | false | undefined;
  icon?: IconName;
  class?: string;
  style?: Record<string, string | number>;
  /** It gets the keyboard when its block or panel does. */
  primary?: boolean;
  /** The actions of a right click and a double click. */
  menu?: string;
  twice?: string;
  children?: ComponentChildren;
}

/** Everything that can be pressed. It can do nothing but run its action, so whatever a hand can do, a script can. */
export function Button({
  action,
  id = action,
  name = offerLabel({ action }),
  block,
  kind = 'button',
  ...props
}: ButtonProps) {
  const { state, why, icon, children, menu, twice } = props;
  const run = (wanted: string) =>
    post({ type: 'action', action: wanted, block, cross: id === 'block.close' && kind === 'button' });
  const chord = chordFor(action);
  const aria =
    kind === 'tab'
      ? ({ role: 'tab', 'aria-selected': state === 'selected' } as const)
      : state === 'on' || state === 'off'
        ? { 'aria-pressed': state === 'on' }
        : { 'aria-expanded': state === 'open' || state === 'closed' ? state === 'open' : undefined };
  return (
    <button
      type="button"
      class={props.class ?? (children ? 'button' : 'icon-button')}
      style={props.style}
      data-id={id}
      data-action={action}
      data-kind={kind}
      data-state={state}
      data-why={why || undefined}
      data-primary={props.primary || undefined}
      disabled={Boolean(why)}
      aria-label={name}
      {...aria}
      title={why || (children ? undefined : chord ? `${name}  (${chord})` : name)}
      // The keyboard stays in the terminal when a button is clicked. A tab must stay draggable.
      onMouseDown={(event) => kind !== 'row' && kind !== 'tab' && event.preventDefault()}
      onClick={({ currentTarget, detail }) => {
        if (kind === 'tab' && detail > 0) currentTarget.blur();
        props.before?.();
        run(props.argument ? `${action}:${props.argument()}` : action);
      }}
      onDblClick={twice ? () => run(twice) : undefined}
      onContextMenu={menu ? () => run(menu) : undefined}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface FieldProps {
  id: string;
  name: string;
  /** What Enter runs, or with `onText`, what typing does. */
  action: string;
  value: string;
  placeholder?: string;
  class?: string;
  primary?: boolean;
  onText?(text: string): void;
  onEnter?(text: string, event: KeyboardEvent): void;
  onEscape?(): void;
}

/** One line of text. While it has the keyboard, the scene doesn't write to it. Leaving it commits nothing. */
export function Field({
  id,
  name,
  action,
  value,
  placeholder,
  primary,
  onText,
  onEnter,
  onEscape,
  ...props
}: FieldProps) {
  const input = useRef<HTMLInputElement>(null);
  const isEdited = useRef(false);
  const reset = () => {
    isEdited.current = false;
    if (input.current && input.current.value !== value) input.current.value = value;
  };
  useLayoutEffect(() => {
    if (!isEdited.current) reset();
  });
  return (
    <input
      ref={input}
      class={props.class ?? 'field'}
      data-id={id}
      data-action={action}
      data-kind="field"
      data-primary={primary || undefined}
      aria-label={name}
      placeholder={placeholder}
      spellcheck={false}
      autocomplete="off"
      onInput={({ currentTarget }) => {
        isEdited.current = true;
        onText?.(currentTarget.value);
      }}
      onBlur={() => document.hasFocus() && !onText && reset()}
      onKeyDown={(event) => {
        if (event.isComposing) return;
        if (event.key === 'Escape') (onEscape ?? reset)();
        if (event.key !== 'Enter') return;
        event.preventDefault();
        isEdited.current = Boolean(onText);
        onEnter?.(event.currentTarget.value, event);
      }}
    />
  );
}

export function Chord({ action }: { action: string }) {
  const chord = chordFor(action);
  return chord ? <kbd>{chord}</kbd> : null;
}

export function Empty({
  icon,
  title,
  about,
  children,
}: {
  icon: IconName;
  title: string;
  about?: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {about && <p>{about}</p>}
      {children}
    </div>
  );
}

export function Banner({
  tone = 'warn',
  text,
  children,
}: {
  tone?: 'warn' | 'bad' | 'info';
  text: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class={`banner ${tone}`} role="status">
      <Icon name={tone === 'info' ? 'agent' : 'warning'} />
      <span class="banner-text">{text}</span>
      {children}
    </div>
  );
}

/** Holds an element that lives longer than its place on the screen. */
export function Mount({ view }: { view: { element: HTMLElement; shown(): void; hidden?(): void } }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    holder.current?.replaceChildren(view.element);
    view.shown();
    return () => view.hidden?.();
  }, [view]);
  return <div class="mount" ref={holder} />;
}

/** Up and Down move among the buttons of a list. */
export function moveInList(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !(event.currentTarget instanceof HTMLElement)) return;
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('input, button:enabled')];
  const at = buttons.findIndex((button) => button.matches(':focus'));
  buttons.at((at + step) % buttons.length)?.focus();
  event.preventDefault();
}
