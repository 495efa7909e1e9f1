import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REPORT_KINDS } from '../../src/agents/report.ts';
import { AgentState } from '../../src/window/model/blocks/agent-state.ts';
import { check } from '../support/property.ts';

const happening = fc.oneof(
  fc.record({ kind: fc.constantFrom(...REPORT_KINDS), helper: fc.constantFrom(undefined, 'one', 'two') }),
  fc.record({ keys: fc.constantFrom('\r', '\x1b', '\x03', 'y') }),
  fc.record({ signal: fc.constantFrom('done', 'waiting') }),
  fc.record({ silentMs: fc.constantFrom(0, 1000, 5000) }),
);

test('whatever came before, a prompt makes an agent busy until its turn ends, and that counts once', () => {
  const ending = fc.constantFrom('done', 'failed', 'interrupted', 'exited');
  check(
    fc.property(fc.array(happening), ending, (before, how) => {
      let silentMs = 0;
      const agent = new AgentState(() => silentMs);
      for (const step of before) {
        if ('kind' in step) agent.take(step);
        else if ('keys' in step) agent.typed(step.keys, true);
        else if ('signal' in step) agent.signalled(step.signal);
        else silentMs = step.silentMs;
        expect(agent.busy).toBe(agent.status !== 'idle');
      }
      agent.take({ kind: 'prompt' });
      const { count } = agent.ends;
      silentMs = 600_000;
      expect(agent.status).toBe('working');
      if (how === 'interrupted') agent.typed('\x1b', true);
      else if (how === 'exited') agent.forget();
      else agent.take({ kind: how === 'done' ? how : 'failure' });
      agent.take({ kind: 'before-tool', helper: 'one' });
      expect([agent.busy, agent.ends]).toMatchObject([false, { count: count + 1, how }]);
    }),
  );
});
