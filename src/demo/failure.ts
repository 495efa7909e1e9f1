/** Why the demo stopped. The message names the cause and the next step. */
export class DemoFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** For a reply that is no error, and still not what the demo is there to show. */
export function unexpected(wanted: string, got: unknown): DemoFailure {
  const shown = typeof got === 'string' ? got : JSON.stringify(got);
  return new DemoFailure('demo_failed', `Expected ${wanted}, and got: ${shown?.slice(0, 1500)}`);
}
