/** How the isolated world speaks to the timer hooks. They are sent to `performance`, which `document.open` leaves alone. */
export const TIMER_EVENTS = {
  begin: 'tiller:begin',
  end: 'tiller:end',
  ask: 'tiller:ask',
  answer: 'tiller:answer',
};

/** A timer, or a request for an animation frame, that the action set and that has yet to run. */
export interface PendingTimer {
  kind: 'timeout' | 'interval' | 'frame';
  delayMs: number;
  dueInMs: number;
  /** How many times the same timer has run in this action. */
  runs: number;
}
