import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { splitAction } from '../protocol/chord.ts';
import { type BlockView, blockOf } from './block-views.ts';
import { Icon, type IconName } from './icons.tsx';
import { post } from './post.ts';
import { chordFor, labelOf, menuLabel, t } from './text.ts';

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
  /** The block that the action is about. Default: the block that the button is in. */
  block?: number;
  kind?: 'button' | 'toggle' | 'tab' | 'row' | 'item' | 'link';
  state?: 'on' | 'off' | 'selected' | 'open' | 'closed';
  /** The reason that it is disabled. */
  why?: string | false;
  icon?: IconName;
  class?: string;
  style?: Record<string, string | number>;
  /** It gets the focus when its block or panel does. */
  primary?: boolean;
  contextAction?: string;
  doubleClickAction?: string;
  children?: ComponentChildren;
}

const ARIA_STATES = {
  on: { 'aria-pressed': true },
  off: { 'aria-pressed': false },
  open: { 'aria-expanded': true },
  closed: { 'aria-expanded': false },
  selected: {},
};

/** Everything that can be pressed. It can only run its action, so whatever the person can do, a script can. */
export function Button(props: ButtonProps) {
  const { action, id = action, name = menuLabel({ action }), kind = 'button', state, why, icon, children } = props;
  const cross = id === 'block.close' && kind === 'button';
  const run = (action: string | undefined, button: HTMLElement) =>
    action && post({ type: 'action', action, block: props.block ?? blockOf(button), cross });
  const chord = chordFor(action);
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
      {...(kind === 'tab' ? { role: 'tab', 'aria-selected': state === 'selected' } : state && ARIA_STATES[state])}
      title={why || (children ? undefined : chord ? `${name}  (${chord})` : name)}
      // The focus stays in the terminal when a button is clicked. A tab must stay draggable.
      onMouseDown={(event) => kind !== 'row' && kind !== 'tab' && event.preventDefault()}
      onClick={({ currentTarget, detail }) => {
        if (kind === 'tab' && detail > 0) currentTarget.blur();
        props.before?.();
        run(props.argument ? `${action}:${props.argument()}` : action, currentTarget);
      }}
      onDblClick={({ currentTarget }) => run(props.doubleClickAction, currentTarget)}
      onContextMenu={({ currentTarget }) => run(props.contextAction, currentTarget)}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button that shows its name. */
export function TextButton(props: ButtonProps) {
  return <Button {...props}>{props.name ?? menuLabel(props)}</Button>;
}

/** A row of a menu or a list: its name, and then its children. */
export function Item({ children, ...props }: ButtonProps) {
  return (
    <Button kind="item" class="item" {...props}>
      <span class="clip">{props.name ?? menuLabel(props)}</span>
      {children}
    </Button>
  );
}

export function Toggle({ isOn, ...props }: ButtonProps & { isOn: unknown }) {
  return <Button kind="toggle" state={isOn ? 'on' : 'off'} {...props} />;
}

/** A row that folds and unfolds what is under it. */
export function Disclosure({ isOpen, ...props }: ButtonProps & { isOpen: unknown }) {
  return (
    <Button kind="row" class="row" state={isOpen ? 'open' : 'closed'} icon={isOpen ? 'down' : 'right'} {...props} />
  );
}

interface FieldProps {
  id: string;
  /** Default: the label of the id. */
  name?: string;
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

/** One line of text. While it is being edited, the scene doesn't write to it. Leaving it commits nothing. */
export function Field({ id, value, onText, onEnter, onEscape, ...props }: FieldProps) {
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
      data-action={props.action}
      data-kind="field"
      data-primary={props.primary || undefined}
      aria-label={props.name ?? labelOf(id)}
      placeholder={props.placeholder}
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

export function SearchBar(props: Omit<FieldProps, 'id'>) {
  return (
    <div class="hbox toolbar search">
      <Icon name="search" />
      <Field id="search" placeholder={t('search')} class="bare" primary {...props} />
    </div>
  );
}

export function Chord({ action }: { action: string }) {
  const chord = chordFor(action);
  return chord ? <kbd>{chord}</kbd> : null;
}

const STATUS_TONES = { waiting: 'warn', done: 'good', working: 'accent', idle: '' };

export function StatusChip({ status }: { status?: keyof typeof STATUS_TONES | null }) {
  return status && <span class={`chip ${STATUS_TONES[status]}`}>{t(`status.${status}`)}</span>;
}

export function Branch({ icon, name }: { icon: IconName; name: string }) {
  return (
    <span class="hbox fact branch">
      <Icon name={icon} />
      <span>{name}</span>
    </span>
  );
}

export function Empty(props: { icon: IconName; title: string; about?: string | null; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.about && <p>{props.about}</p>}
      {props.children}
    </div>
  );
}

interface BannerProps {
  tone?: 'warn' | 'bad' | 'info';
  text: ComponentChildren;
  /** The action of its close button. */
  dismiss?: string;
  children?: ComponentChildren;
}

export function Banner({ tone = 'warn', text, dismiss, children }: BannerProps) {
  return (
    <div class={`hbox banner ${tone}`} role="status">
      <Icon name={tone === 'info' ? 'agent' : 'warning'} />
      <span class="banner-text">{text}</span>
      {children}
      {dismiss && <Button id={splitAction(dismiss)[0]} action={dismiss} name={t('terminal.dismiss')} icon="close" />}
    </div>
  );
}

/** Holds a view's element, which outlives this component. */
export function Mount({ view }: { view: BlockView }) {
  const holder = useRef<HTMLDivElement>(null);
  const { element } = view;
  useLayoutEffect(() => {
    holder.current?.replaceChildren(element);
    view.attach?.();
    const observer = new ResizeObserver(() => view.measure?.());
    observer.observe(element);
    return () => {
      observer.disconnect();
      view.detach?.();
    };
  }, [view]);
  useLayoutEffect(() => {
    const name = labelOf(element.dataset.id ?? '') ?? '';
    for (const field of [element, element.querySelector('textarea')]) field?.setAttribute('aria-label', name);
  });
  return <div class="mount" ref={holder} />;
}

export const listStepOf = ({ key }: KeyboardEvent) => ({ ArrowDown: 1, ArrowUp: -1 })[key];

/** Up and Down move among the buttons of a list. */
export function moveInList(event: KeyboardEvent): void {
  const step = listStepOf(event);
  if (!step || !(event.currentTarget instanceof HTMLElement)) return;
  const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>('input, button:enabled')];
  const at = buttons.findIndex((button) => button.matches(':focus'));
  buttons.at((at + step) % buttons.length)?.focus();
  event.preventDefault();
}
