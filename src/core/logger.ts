import { appendFileSync } from 'node:fs';
import { PRIVATE_FILE, quietly, readEnd, trimLines } from './files.ts';

const MAX_LOG_BYTES = 2 * 1024 * 1024;

/** The log that `tiller log` prints. It holds events and stack traces, never input or arguments. */
export class Logger {
  constructor(private readonly path: string) {}

  info(message: string): void {
    this.#write('info', message);
  }

  error(context: string, error: unknown): void {
    this.#write('error', `${context}: ${error instanceof Error ? error.stack : String(error)}`);
  }

  lastLines(count: number): string[] {
    return readEnd(this.path, MAX_LOG_BYTES).toString().split('\n').filter(Boolean).slice(-count);
  }

  #write(level: string, message: string): void {
    // A log that can't be written must not turn into a second failure.
    quietly(() => {
      appendFileSync(this.path, `${new Date().toISOString()} ${level} ${message}\n`, { mode: PRIVATE_FILE });
      trimLines(this.path, MAX_LOG_BYTES, '(older lines were dropped)\n');
    });
  }
}
