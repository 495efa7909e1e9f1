import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { ACTIONS, TOUCHES } from '../../src/apps/model/actions.ts';
import { BASELINE_ACTIONS } from '../../src/apps/model/pictures.ts';
import type { Guard } from '../../src/command/call.ts';
import { commandsOf, type Declaration } from '../../src/command/command.ts';
import { dispatch, parse } from '../../src/command/dispatch.ts';
import { confirm, filePath } from '../../src/command/fields.ts';
import type { PolicyFacts } from '../../src/command/policy.ts';
import type { Origin } from '../../src/core/caller.ts';
import { Deadline } from '../../src/core/deadline.ts';
import { TillerError } from '../../src/core/errors.ts';
import { Logger } from '../../src/core/logger.ts';
import { MASK } from '../../src/core/redaction/index.ts';
import { declarations } from '../../src/runtime/catalogue.ts';

const NAMES_A_FILE = /(^|_|\b)(path|file|folder|dir|directory|cwd|module|apk|adb|shell)s?$/i;
const NAMES_SHELL_TEXT = /(^|_)(command|cmd|line|then)s?$/i;

/** Arguments that are named like a file or shell text and need no policy, with the reason. */
const EXEMPT = {
  'agent.locate cwd': 'It is only compared with the folders of blocks.',
  'app command': "It is an app command's name.",
  'approval.request command': 'The hook has judged it, and it is only shown to the person.',
  'approval.request cwd': 'It is only shown to the person.',
  'approval.request risks.paths': 'They are only compared with those of earlier refusals.',
  'guard command': 'It is judged, and never run.',
  'capabilities command': "It is an app command's name.",
  'app extract.inputPath': 'It is a JSON Pointer.',
  'app extract.path': 'It is a JSON Pointer.',
  'wait path': "It leads into the window's state.",
  'app extract.sourcePath': 'It belongs to the envelope, which only reads it, and the fence allows every read.',
  'edit file': 'The command line passes it to edit.examine, which has the policy.',
  'statusline then': "The command line runs it in the caller's own process, and asks nothing of the runtime.",
};

/** An `action` is checked once its target is known, so its declared schema doesn't show these fields. */
const ACTION_FIELDS = z.union(
  [ACTIONS, TOUCHES, BASELINE_ACTIONS].flatMap(Object.values).map((shape) => z.object(shape)),
);

/** Every argument that takes text, at any depth, by its dotted name. */
function textArguments(schema: z.core.$ZodType, name = '', seen: unknown[] = []): [string, z.ZodType][] {
  if (seen.includes(schema)) return [];
  const into = (part: z.core.$ZodType, at = name) => textArguments(part, at, [...seen, schema]);
  if (schema instanceof z.ZodString) return [[name, schema]];
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => into(option));
  if (schema instanceof z.ZodArray) return into(schema.element);
  if (schema instanceof z.ZodPipe) return [...into(schema.in), ...into(schema.out)];
  if (schema instanceof z.ZodObject) {
    const own = Object.entries(schema.shape).flatMap(([key, part]) => into(part, name ? `${name}.${key}` : key));
    return /(^|\.)actions?$/.test(name) && 'action' in schema.shape ? [...own, ...into(ACTION_FIELDS)] : own;
  }
  const wrapped = 'unwrap' in schema && typeof schema.unwrap === 'function' && schema.unwrap();
  return wrapped ? into(wrapped) : [];
}

/** A schema that was made from `filePath` has its checks, whatever it is called. */
const isFilePath = ({ _zod }: z.ZodType) => filePath._zod.def.checks?.every((it) => _zod.def.checks?.includes(it));

/** The file and shell arguments that the command's policy doesn't cover. */
function uncovered(command: Declaration & { policy?: PolicyFacts }): string[] {
  const { shell = [], typed = [], reads = [], writes = [] } = command.policy ?? {};
  const missing = textArguments(command.input).filter(([name, schema]) => {
    const words = name.replace(/.*\./, '').replace(/[A-Z]/g, '_$&');
    if (isFilePath(schema) || NAMES_A_FILE.test(words)) return ![...reads, ...writes].includes(name);
    return NAMES_SHELL_TEXT.test(words) && ![...shell, ...typed].includes(name);
  });
  return [...new Set(missing.map(([name]) => `${command.name} ${name}`))];
}

const all: (Declaration & { policy?: PolicyFacts })[] = Object.values(declarations).flat();

describe('the whole catalogue', () => {
  test('has a policy for every file and shell argument', () => {
    expect(all.length).toBeGreaterThan(300);
    expect(all.flatMap(uncovered).sort()).toEqual(Object.keys(EXEMPT).sort());
  });

  test('has a policy wherever it has a handler', () => {
    expect(all.filter((command) => 'handle' in command && !command.policy)).toEqual([]);
  });

  test('names only real arguments in its policies', () => {
    const unknown = all.flatMap(({ name, input, policy: { shell = [], reads = [], writes = [] } = {} }) => {
      const texts = textArguments(input).map(([argument]) => argument);
      return [...shell, ...reads, ...writes].filter((field) => !texts.includes(field)).map((it) => `${name} ${it}`);
    });
    // Goals import no app code, so their schema leaves a Script's spec open.
    expect(unknown).toEqual([
      'goal.start acceptance_criteria.check.script.sourcePath',
      'goal.update amend.check.script.sourcePath',
    ]);
  });

  test('would fail for a new command that forgot its policy', () => {
    const input = { outFile: z.string(), steps: z.array(z.object({ command: z.string() })), to: filePath.optional() };
    const careless = commandsOf()({ name: 'kiln', summary: '', input, policy: {}, handle() {} });
    expect(uncovered(careless)).toEqual(['kiln outFile', 'kiln steps.command', 'kiln to']);
  });
});

describe('dispatch', () => {
  const KEY = `ghp_${'a1B2c3'.repeat(6)}`;
  const kiln = commandsOf<{ log: string[] }>()({
    name: 'kiln',
    summary: '',
    input: {
      steps: z.array(z.object({ command: z.string() })).optional(),
      to: filePath.optional(),
      labels: z.record(z.string(), z.string()).optional(),
      melt: z.boolean().optional(),
      confirm,
    },
    policy: {
      shell: ['steps.command'],
      writes: ['to'],
      stored: ['labels'],
      consent: ({ melt }) => (melt ? { kind: 'destructive', what: 'melt' } : undefined),
    },
    handle(_, { log }) {
      log.push('handled');
      return { found: KEY };
    },
  });

  async function send(origin: Origin, args: object) {
    const log: string[] = [];
    const judge = async (what: string) => {
      log.push(what);
      if (what.includes('outside')) throw new TillerError('guard_refused', 'No.');
    };
    const guard: Guard = {
      async judgeShell({ commands }) {
        for (const command of commands) await judge(command);
      },
      judgeChange: ({ path }) => judge(path),
      async requireApproval({ risks }, { confirmed }) {
        if (!confirmed) throw new TillerError('confirmation_required', 'Ask.', { kind: risks[0]?.kind });
      },
      isAutonomous: () => false,
    };
    const call = { caller: { origin, cwd: '/shop' }, deadline: new Deadline(1000), logger: new Logger('/dev/null') };
    const outcome = await dispatch(parse(kiln, args), { ...call, guard, log }).then(
      ({ data, present }) => ({ ...data, text: present().text }),
      ({ code, details }) => ({ code, ...details }),
    );
    return { ...outcome, log };
  }

  test("judges an agent's shell text and paths before the handler, and masks the reply", async () => {
    expect(await send('agent', { steps: [{ command: 'a' }, { command: 'b' }], to: 'x/../out' })).toEqual({
      log: ['a', 'b', '/shop/out', 'handled'],
      found: MASK,
      text: `found:  ${MASK}\n`,
    });
  });

  test.for([
    [{ steps: [{ command: 'outside' }] }, { code: 'guard_refused' }],
    [{ to: '/outside' }, { code: 'guard_refused', field: 'to' }],
    [{ steps: [{ command: `echo ${KEY}` }] }, { code: 'secret_refused' }],
    [{ labels: { A: 'token="x7Qm2Lp9Zr4Tv8Wn3Kd6Hs1B"' } }, { code: 'secret_refused' }],
    [{ melt: true }, { code: 'confirmation_required', kind: 'destructive' }],
  ] as const)("refuses an agent's %j, and never a person's", async ([args, refusal]) => {
    const refused = await send('agent', args);
    expect(refused).toMatchObject(refusal);
    expect(refused.log).not.toContain('handled');
    expect(await send('person', args)).toMatchObject({ log: ['handled'], found: KEY });
  });

  test('takes confirm for consent, and for nothing else', async () => {
    expect(await send('agent', { melt: true, confirm: true })).toMatchObject({ log: ['handled'] });
    expect(await send('agent', { to: '/outside', confirm: true })).toMatchObject({ code: 'guard_refused' });
  });
});
