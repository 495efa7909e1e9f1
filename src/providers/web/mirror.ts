import type { PixelSize } from '../../apps/model/geometry.ts';
import type { MirrorFrame, PersonInput, RelayResult } from '../../apps/model/mirror.ts';
import type { Deadline } from '../../core/deadline.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { Dropdown } from './dropdown.ts';
import { Screencast, type ScreenFrame } from './screencast.ts';
import type { BrowserTab } from './tab.ts';
import { TabCall } from './tab-call.ts';

/** A title changes with no event, so it is looked up this often. */
const TITLE_MS = 1000;

/** How long after a click or a key a page may take to ask for a file. */
const CHOOSER_MS = 1000;

/** A busy page gets its click without being asked what is there. */
const HIT_TEST_MS = 500;

export const isPress = (input: PersonInput) =>
  'event' in input && ['mousePressed', 'mouseReleased', 'keyDown'].includes(input.event.type);

/** Shows one tab elsewhere, and takes a person's input for it. It neither waits for an action nor holds one up. */
export class TabMirror {
  static readonly #all = new WeakMap<BrowserTab, TabMirror>();
  readonly #queue = new SerialQueue();
  readonly #dropdown: Dropdown;
  #frame: MirrorFrame['frame'];
  /** The file input that the person last opened. */
  #fileInput: number | undefined;
  #wantsFile = false;
  #touchedAt = Number.NEGATIVE_INFINITY;
  #size: string | undefined;
  /** The block's pixels to one of the page's. */
  #scale = 1;
  #loading = false;
  #history = { title: '', canGoBack: false, canGoForward: false };
  /** The state as it was last handed out. */
  #shown = '';

  static of(tab: BrowserTab): TabMirror {
    return TabMirror.#all.get(tab) ?? new TabMirror(tab);
  }

  private constructor(private readonly tab: BrowserTab) {
    const { session } = tab;
    TabMirror.#all.set(tab, this);
    this.#dropdown = new Dropdown(session);
    session.on('Page.fileChooserOpened', ({ backendNodeId }) => {
      // One that an agent's click opened is that agent's to answer.
      if (performance.now() - this.#touchedAt > CHOOSER_MS) return;
      [this.#fileInput, this.#wantsFile] = [backendNodeId, true];
      tab.changed.fire();
    });
    const setLoading = (loading: boolean) => (event: { frameId: string }) => {
      if (event.frameId === tab.frameId) this.#loading = loading;
      tab.changed.fire();
    };
    session.on('Page.frameStartedLoading', setLoading(true));
    session.on('Page.frameStoppedLoading', setLoading(false));
  }

  readonly #onFrame = ({ data, width, height, pageScaleFactor }: ScreenFrame): void => {
    const { tab } = this;
    // An emulated screen keeps its own size, and is drawn smaller where the block has no room for it.
    const { device, viewport } = tab.conditions.emulated;
    const room = device || viewport ? tab.ownSize : undefined;
    const fit = room ? Math.min(1, room.width / width, room.height / height) : 1;
    this.#scale = fit * pageScaleFactor;
    this.#frame = { data, width: width * fit, height: height * fit };
    tab.changed.fire();
  };

  /** Waits until there is something new to show. */
  async next(deadline: Deadline): Promise<MirrorFrame> {
    const { tab } = this;
    const hasNews = () =>
      this.#frame !== undefined ||
      this.#wantsFile ||
      tab.popups.length > 0 ||
      JSON.stringify(this.#state) !== this.#shown;
    await deadline.within(TITLE_MS).until(tab.changed.subscribe, hasNews);
    const news = { frame: this.#frame, popups: tab.popups.splice(0), wantsFile: this.#wantsFile };
    [this.#frame, this.#wantsFile, this.#shown] = [undefined, false, JSON.stringify(this.#state)];
    void this.#readHistory();
    return { ...this.#state, ...news };
  }

  async present(deadline: Deadline): Promise<MirrorFrame> {
    await deadline.tryWithin(TITLE_MS, this.#readHistory());
    return { ...this.#state, frame: undefined, popups: [] };
  }

  get #state() {
    const { url, dialog, crashed, conditions } = this.tab;
    return { url, loading: this.#loading, dialog, crashed, conditions: conditions.summary, ...this.#history };
  }

  /** Without a size it stops drawing. */
  async show(size: PixelSize | undefined, deadline: Deadline): Promise<void> {
    const screencast = Screencast.of(this.tab);
    if (JSON.stringify(size) === this.#size) return;
    this.#size = JSON.stringify(size);
    screencast.unwatch(this.#onFrame);
    if (!size) return;
    await deadline.race(this.tab.start());
    this.tab.ownSize = { ...size, deviceScaleFactor: 0 };
    void this.tab.conditions.apply();
    screencast.watch(this.#onFrame);
  }

  /** Input goes in the order it came, though a press first looks at what it would hit. */
  take(input: PersonInput, deadline: Deadline): Promise<RelayResult> {
    return this.#queue.run(deadline, () => this.#dispatch(input, deadline));
  }

  async #dispatch(input: PersonInput, deadline: Deadline): Promise<RelayResult> {
    const { session } = this.tab;
    if (isPress(input)) {
      this.#touchedAt = performance.now();
      session.tell('Page.setInterceptFileChooserDialog', { enabled: true });
    }
    switch (input.kind) {
      case 'mouse': {
        const { type, button } = input.event;
        const [x, y] = [input.event.x / this.#scale, input.event.y / this.#scale];
        const isLeftPress = type === 'mousePressed' && button === 'left';
        const choices = isLeftPress && (await deadline.tryWithin(HIT_TEST_MS, this.#dropdown.openAt(x, y)));
        if (choices) return { choices };
        session.tell('Input.dispatchMouseEvent', { ...input.event, x, y });
        break;
      }
      case 'key':
        session.tell('Input.dispatchKeyEvent', input.event);
        break;
      case 'text':
        session.tell('Input.insertText', { text: input.text });
        break;
      case 'choose':
        this.#dropdown.choose(input.index);
        break;
      case 'upload':
        session.tell('DOM.setFileInputFiles', { files: [input.path], backendNodeId: this.#fileInput });
        break;
      case 'find': {
        const restart = input.backwards === undefined ? 'getSelection().removeAllRanges();' : '';
        session.tell('Runtime.evaluate', {
          expression: `${restart} find(${JSON.stringify(input.text)}, false, ${input.backwards === true}, true)`,
        });
        break;
      }
      case 'copy':
      case 'read': {
        const expression = input.kind === 'copy' ? 'String(getSelection())' : 'document.documentElement.innerText';
        const { result } = await new TabCall(this.tab, deadline).command('Runtime.evaluate', { expression });
        return { text: typeof result.value === 'string' ? result.value : undefined };
      }
    }
    return {};
  }

  async #readHistory(): Promise<void> {
    // It fails while a page is being replaced, and is asked again with the next frame.
    const history = await this.tab.session.send('Page.getNavigationHistory').catch(() => undefined);
    if (!history) return;
    const { entries, currentIndex } = history;
    this.#history = {
      title: entries[currentIndex]?.title ?? '',
      canGoBack: entries.slice(0, currentIndex).some(({ url }) => url !== 'about:blank'),
      canGoForward: currentIndex < entries.length - 1,
    };
    this.tab.changed.fire();
  }
}
