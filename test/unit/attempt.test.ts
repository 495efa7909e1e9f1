import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Answered, Attempt, failureAt, NotSent } from '../../src/apps/model/attempt.ts';
import { Deadline } from '../../src/core/deadline.ts';
import { TillerError, toFailure } from '../../src/core/errors.ts';
import { checkAsync } from '../support/property.ts';

/** An app that counts the inputs which reach it, behind a link that can fail in each way. */
class Link {
  arrived = 0;
  /** The sender has no word yet on some input. */
  isUnanswered = false;

  async carry(fate: Fate): Promise<void> {
    if (fate === 'never left') throw new NotSent('device_offline', 'It never left.');
    if (fate !== 'cut on the way') this.arrived++;
    this.isUnanswered = fate !== 'refused';
    if (fate === 'refused') throw new Answered('device_refused', 'It was refused.');
    if (fate !== 'arrives') throw new TillerError('device_connection_lost', 'It was cut.');
  }
}

const FATES = ['arrives', 'never left', 'refused', 'cut on the way', 'cut on the way back'] as const;

type Fate = (typeof FATES)[number];

/** What providers do with an attempt. */
const STEPS = {
  async request(attempt: Attempt, link: Link, fate: Fate) {
    await attempt.request('tapping', () => link.carry(fate));
    link.isUnanswered = false;
  },
  send: (attempt: Attempt, link: Link, fate: Fate) => attempt.send('pressing', () => link.carry(fate)),
  async stoppedByTheGuard(attempt: Attempt, link: Link) {
    if (link.isUnanswered) return;
    await attempt.send('pressing', async () => {});
    attempt.retract();
  },
  failBetweenInputs: () => Promise.reject(new TillerError('target_not_found', 'Nothing matches.')),
};

const steps = fc.array(
  fc.record({
    step: fc.constantFrom(...Object.values(STEPS)),
    fate: fc.oneof(fc.constant<Fate>('arrives'), fc.constantFrom(...FATES)),
  }),
  { maxLength: 6 },
);

test('whatever fails and when, an attempt denies no input that arrived, and doubts just what went unanswered', () =>
  checkAsync(
    fc.asyncProperty(steps, async (all) => {
      const link = new Link();
      let begun = 0;
      const work = async (attempt: Attempt) => {
        for (const { step, fate } of all) {
          await step(attempt, link, fate);
          if (link.arrived > 0) expect(begun).toBeGreaterThan(0);
        }
        link.isUnanswered = false;
        return { message: '' };
      };
      const told = await new Attempt(new Deadline(60_000), () => begun++).run(work).catch(toFailure);
      expect(told).toMatchObject({ dispatched: link.arrived > 0 || link.isUnanswered, ambiguous: link.isUnanswered });
      expect(told.message.includes('do not simply repeat')).toBe(link.isUnanswered);
    }),
    500,
  ));

test('when time is up no input begins, and one that has begun is finished', async () => {
  const [link, deadline] = [new Link(), new Deadline(60_000)];
  const click = new Attempt(deadline).run(async (attempt) => {
    await STEPS.send(attempt, link, 'arrives');
    Object.defineProperty(deadline, 'expired', { value: true });
    await STEPS.request(attempt, link, 'arrives');
    await STEPS.request(attempt, link, 'arrives');
    return {};
  });
  await expect(click).rejects.toMatchObject({ code: 'timeout', details: { dispatched: true, ambiguous: false } });
  expect(link.arrived).toBe(2);
});

test('where the host has gone, not even the sending is known', () => {
  expect(failureAt('lost', new TillerError('browser_lost', 'Gone.')).details).toEqual({
    dispatched: null,
    ambiguous: true,
  });
});
