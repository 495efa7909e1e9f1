/** A page that isn't drawn, such as a frame out of sight, gets no animation frames. */
const FRAME_FALLBACK_MS = 50;

/** Unlike `setTimeout`, this works in a frame that may run no scripts, and the page can't clear it. */
export const delay = (ms: number) => scheduler.postTask(() => {}, { delay: Math.ceil(ms) });

/** Resolves once the next frame has been drawn, and the timers that were due by then have run. */
export async function nextFrame(): Promise<void> {
  await Promise.race([new Promise(requestAnimationFrame), delay(FRAME_FALLBACK_MS)]);
  await delay(0);
}
