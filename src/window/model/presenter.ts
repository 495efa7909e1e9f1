import type { Deadline } from '../../core/deadline.ts';
import { Emitter } from '../../core/emitter.ts';
import type { Scene } from '../protocol/scene.ts';
import type { Block } from './blocks/block.ts';
import type { UiConnection } from './window.ts';

/** A command has had its effect whether or not the page has drawn it, so it doesn't wait long for a slow one. */
const SETTLE_MS = 3000;

/** Keeps one load of the page in step with its workspace, with one scene on its way at a time. */
export class Presenter {
  readonly #drew = new Emitter();
  #shown: Block[] = [];
  #sent = '';
  #drawing = false;
  #stale = false;
  #ended = false;

  constructor(
    readonly ui: UiConnection,
    private readonly workspace: { readonly shown: Block[] },
    private readonly sceneNow: () => Scene,
  ) {}

  draw(): void {
    if (this.#ended) return;
    this.#stale = this.#drawing;
    if (this.#drawing) return;
    const { shown } = this.workspace;
    const added = shown.filter((block) => !this.#shown.includes(block));
    for (const block of this.#shown) if (!shown.includes(block)) block.hide(this.ui);
    this.#shown = shown;
    for (const block of added) block.refresh();
    const scene = this.sceneNow();
    const json = JSON.stringify(scene);
    if (json !== this.#sent) {
      this.#sent = json;
      this.#drawing = true;
      void this.ui.tell('draw', scene).then(() => {
        this.#drawing = false;
        if (this.#stale) this.draw();
        this.#drew.fire();
      });
    }
    for (const block of added) block.show(this.ui);
  }

  /** Waits until the page shows the workspace as it is, and its blocks have taken their sizes. */
  async settle(deadline: Deadline): Promise<void> {
    const limit = deadline.within(SETTLE_MS);
    this.draw();
    await limit.until(this.#drew.subscribe, () => !this.#drawing);
    await limit.race(Promise.all(this.#shown.map((block) => block.settled()))).catch(() => {});
  }

  end(): void {
    this.#ended = true;
    for (const block of this.#shown.splice(0)) block.hide(this.ui);
  }
}
