import type { PixelSize } from '../../apps/model/geometry.ts';
import type { MirrorFrame, PersonInput, RelayResult } from '../../apps/model/mirror.ts';
import type { Deadline } from '../../core/deadline.ts';
import { SerialQueue } from '../../core/serial-queue.ts';
import { Dropdown } from './dropdown.ts';
import type { BrowserTab } from './tab.ts';

const JPEG_QUALITY = 88;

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
  readonly #queue = new SerialQueue();
  readonly #dropdown: Dropdown;
  #frame: { picture: MirrorFrame['frame']; acknowledge(): void } | undefined;
  #chooser: { backendNodeId: number | undefined; isNew: boolean } | undefined;
  #touchedAt = Number.NEGATIVE_INFINITY;
  #size: string | undefined;
  #loading = false;
  #version = 0;
  #seen = '';
  #page = { title: '', canGoBack: false, canGoForward: false };

  constructor(private readonly tab: BrowserTab) {
    const { session } = tab;
    this.#dropdown = new Dropdown(session);
    session.on('Page.screencastFrame', ({ data, metadata, sessionId }) => {
      this.#frame?.acknowledge();
      // The browser draws no further ahead than the frames that were taken.
      this.#frame = {
        picture: { data, width: metadata.deviceWidth, height: metadata.deviceHeight },
        acknowledge: () => session.tell('Page.screencastFrameAck', { sessionId }),
      };
      tab.changed.fire();
    });
    session.on('Page.fileChooserOpened', ({ backendNodeId }) => {
      // One that an agent's click opened is that agent's to answer.
      if (performance.now() - this.#touchedAt > CHOOSER_MS) return;
      this.#chooser = { backendNodeId, isNew: true };
      this.#version++;
      tab.changed.fire();
    });
    const setLoading = (loading: boolean) => (event: { frameId: string }) => {
      if (event.frameId === tab.frameId) this.#loading = loading;
      tab.changed.fire();
    };
    session.on('Page.frameStartedLoading', setLoading(true));
    session.on('Page.frameStoppedLoading', setLoading(false));
  }

  /** Waits until there is something new to show. */
  async next(deadline: Deadline): Promise<MirrorFrame> {
    const { tab } = this;
    const stamp = () => JSON.stringify([this.#facts, this.#version, tab.popups.length]);
    await deadline
      .within(TITLE_MS)
      .until(tab.changed.subscribe, () => this.#frame !== undefined || stamp() !== this.#seen);
    const frame = this.#frame;
    this.#frame = undefined;
    frame?.acknowledge();
    const popups = tab.popups.splice(0);
    this.#seen = stamp();
    void this.#readHistory();
    const wantsFile = this.#chooser?.isNew;
    if (this.#chooser) this.#chooser.isNew = false;
    return { ...this.#facts, ...this.#page, frame: frame?.picture, popups, wantsFile };
  }

  async present(deadline: Deadline): Promise<MirrorFrame> {
    await deadline.tryWithin(TITLE_MS, this.#readHistory());
    return { ...this.#facts, ...this.#page, frame: undefined, popups: [] };
  }

  get #facts() {
    const { url, dialog, crashed } = this.tab;
    return { url, loading: this.#loading, dialog, crashed };
  }

  /** Without a size it stops drawing. */
  async show(size: PixelSize | undefined, deadline: Deadline): Promise<void> {
    const { session } = this.tab;
    if (JSON.stringify(size) === this.#size) return;
    this.#size = JSON.stringify(size);
    session.tell('Page.stopScreencast');
    if (!size) return;
    await deadline.race(this.tab.start());
    session.tell('Emulation.setDeviceMetricsOverride', { ...size, deviceScaleFactor: 0, mobile: false });
    session.tell('Page.startScreencast', { format: 'jpeg', quality: JPEG_QUALITY });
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
        const { type, button, x, y } = input.event;
        const isLeftPress = type === 'mousePressed' && button === 'left';
        const choices = isLeftPress && (await deadline.tryWithin(HIT_TEST_MS, this.#dropdown.openAt(x, y)));
        if (choices) return { choices };
        session.tell('Input.dispatchMouseEvent', input.event);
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
        session.tell('DOM.setFileInputFiles', { files: [input.path], backendNodeId: this.#chooser?.backendNodeId });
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
        const { result } = await this.tab.wait(session.send('Runtime.evaluate', { expression }), deadline);
        return { text: typeof result.value === 'string' ? result.value : undefined };
      }
    }
    return {};
  }

  #readHistory(): Promise<void> {
    const read = this.tab.session.send('Page.getNavigationHistory').then(({ entries, currentIndex }) => {
      const page = {
        title: entries[currentIndex]?.title ?? '',
        canGoBack: entries.slice(0, currentIndex).some(({ url }) => url !== 'about:blank'),
        canGoForward: currentIndex < entries.length - 1,
      };
      if (JSON.stringify(page) === JSON.stringify(this.#page)) return;
      this.#page = page;
      this.#version++;
      this.tab.changed.fire();
    });
    // It fails while a page is being replaced, and is asked again with the next frame.
    return read.catch(() => {});
  }
}
