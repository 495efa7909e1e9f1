import { z } from 'zod';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Emitter } from '../core/emitter.ts';
import { readText, removeFile } from '../core/files.ts';
import { Journal } from '../core/journal.ts';
import { mapTexts, parseJson } from '../core/json.ts';
import type { Logger } from '../core/logger.ts';
import { maskSecrets } from '../core/redaction/index.ts';
import { eventsAfter, type NumberedEvent } from './read.ts';
import { spooledFiles } from './spool.ts';

const FORMAT = 1;
const MAX_BYTES = 2_000_000;

const unnumberedSchema = z.looseObject({ at: z.number(), kind: z.string() });
const eventSchema = unnumberedSchema.extend({ seq: z.int() });

/** The event journal. `seq` only grows, across trims and restarts too. */
export class Events {
  readonly #journal: Journal<z.output<typeof eventSchema>>;
  readonly #grew = new Emitter();
  readonly onEvent = this.#grew.subscribe;
  /** Which window a hook's block is in. */
  windowOf: (block: number) => string | undefined = () => undefined;
  #lastSeq: number | undefined;

  constructor(
    private readonly config: ConfigFolder,
    private readonly logger: Logger,
  ) {
    this.#journal = new Journal(config.events, FORMAT, eventSchema);
  }

  /** An event that can't be written is logged, and never fails the work that it tells of. */
  emit(kind: string, fields: object): void {
    this.collect();
    this.#append({ at: Date.now(), kind, ...fields });
  }

  after(seq: number): NumberedEvent[] {
    return eventsAfter(this.config.events, seq);
  }

  /** Takes in the events that hooks have left. */
  collect(): void {
    for (const file of spooledFiles(this.config)) {
      const event = unnumberedSchema.safeParse(parseJson(readText(file) ?? '')).data;
      const window = typeof event?.block === 'number' ? this.windowOf(event.block) : undefined;
      if (!event || this.#append({ ...event, ...(window && { window }) })) removeFile(file);
    }
  }

  /** The number and the format are the journal's own, whatever a spooled file says. */
  #append({ at, kind, seq: _seq, v: _v, ...fields }: z.output<typeof unnumberedSchema>): boolean {
    try {
      const seq = (this.#lastSeq ?? this.#journal.read().at(-1)?.seq ?? 0) + 1;
      // Events quote commands and prompts, and backups take them.
      this.#journal.append({ seq, at, window: null, kind, ...mapTexts(fields, maskSecrets) });
      this.#lastSeq = seq;
      this.#journal.trim(MAX_BYTES);
      this.#grew.fire();
      return true;
    } catch (error) {
      this.logger.error(`recording the event ${kind}`, error);
      return false;
    }
  }
}
