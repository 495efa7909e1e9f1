import { StringDecoder } from 'node:string_decoder';
import { z } from 'zod';
import { type CaptureLog, MAX_LOG_TEXT_LENGTH, type Stamp } from '../../apps/model/capture-log.ts';
import { shorten } from '../../apps/model/text.ts';
import { Deadline } from '../../core/deadline.ts';
import type { LogItem } from '../web/console.ts';
import type { VmEvent, VmService } from './vm-service.ts';

const EXPANSION_MS = 1000;

/** The least level of package:logging for each of ours. `log()` with no level sends 0. */
const LEVELS = Object.entries({ error: 1000, warn: 900, info: 700, debug: 1 });

const instanceSchema = z.object({
  id: z.string().optional(),
  kind: z.string().optional(),
  class: z.object({ name: z.string() }).optional(),
  valueAsString: z.string().optional(),
  valueAsStringIsTruncated: z.boolean().optional(),
});

const recordSchema = z.object({
  level: z.number(),
  message: instanceSchema,
  loggerName: instanceSchema.optional(),
  error: instanceSchema.optional(),
  stackTrace: instanceSchema.optional(),
});

const errorSchema = z.object({ renderedErrorText: z.string().optional(), description: z.string().optional() });

type DartLogItem = LogItem & { logger?: string };

const newOutput = () => ({ decoder: new StringDecoder(), rest: '', stamp: { atMs: 0, action: 0 } });

/** What an app prints, logs and throws, in the order that it did so. */
export class DartLogs {
  readonly #outputs = { stdout: newOutput(), stderr: newOutput() };
  #written = Promise.resolve();

  constructor(
    private readonly vm: VmService,
    readonly log: CaptureLog<DartLogItem>,
  ) {}

  /** Writes don't end with lines, nor even with characters. */
  output(source: 'stdout' | 'stderr', { bytes }: VmEvent, stamp: Stamp): void {
    if (typeof bytes !== 'string') return;
    const output = this.#outputs[source];
    const lines = (output.rest + output.decoder.write(Buffer.from(bytes, 'base64'))).split(/\r?\n/);
    output.rest = lines.pop()?.slice(0, MAX_LOG_TEXT_LENGTH + 1) ?? '';
    output.stamp = stamp;
    for (const line of lines) this.#line(source, line);
  }

  record({ logRecord, isolate }: VmEvent, stamp: Stamp): void {
    const record = recordSchema.safeParse(logRecord).data;
    if (!record || !isolate) return;
    const level = LEVELS.find(([, least]) => record.level >= least)?.[0] ?? 'log';
    const parts = [record.message, record.error, record.stackTrace].map((part) => this.#textOf(isolate.id, part));
    const text = Promise.all(parts).then((texts) => texts.filter(Boolean).join('\n'));
    this.#add({ level, source: 'log', logger: record.loggerName?.valueAsString || undefined }, text, stamp);
  }

  flutterError({ extensionData }: VmEvent, stamp: Stamp): void {
    const error = errorSchema.safeParse(extensionData).data;
    const text = error?.renderedErrorText ?? error?.description ?? 'Flutter reported an error.';
    this.#add({ level: 'error', source: 'exception' }, text, stamp);
  }

  /** Resolves when all that has been heard is in the log, unfinished lines too. */
  flush(): Promise<void> {
    for (const source of ['stdout', 'stderr'] as const) {
      this.#line(source, this.#outputs[source].rest);
      this.#outputs[source].rest = '';
    }
    return this.#written;
  }

  #line(source: 'stdout' | 'stderr', text: string): void {
    if (text) this.#add({ level: source === 'stderr' ? 'error' : 'log', source }, text, this.#outputs[source].stamp);
  }

  #add(item: Omit<DartLogItem, 'text'>, text: string | Promise<string>, stamp: Stamp): void {
    this.#written = this.#written.then(async () => {
      this.log.add({ ...item, text: shorten(await text, MAX_LOG_TEXT_LENGTH) }, stamp);
    });
  }

  /** An event holds only the first 128 characters of a string, and of any other object only a reference. */
  async #textOf(isolateId: string, instance: z.infer<typeof instanceSchema> | undefined): Promise<string> {
    if (!instance?.id || instance.kind === 'Null') return '';
    const deadline = new Deadline(EXPANSION_MS);
    let known = instance;
    try {
      if (known.valueAsString === undefined) {
        const call = { isolateId, targetId: instance.id, selector: 'toString', argumentIds: [] };
        known = await this.vm.call('invoke', { ...call, disableBreakpoints: true }, instanceSchema, deadline);
      }
      if (known.valueAsStringIsTruncated && known.id) {
        const call = { isolateId, objectId: known.id, count: MAX_LOG_TEXT_LENGTH };
        known = await this.vm.call('getObject', call, instanceSchema, deadline);
      }
    } catch {
      // The object or its isolate has gone, and what the event held is all there is.
    }
    return `${known.valueAsString ?? instance.class?.name ?? ''}${known.valueAsStringIsTruncated ? '…' : ''}`;
  }
}
