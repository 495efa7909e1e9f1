import { asksInAGoal, costOf } from '../command/consent.ts';
import { presentTable } from '../command/present.ts';
import { currentEnvironment, currentFolder } from '../core/caller.ts';
import type { ConfigFolder } from '../core/config-folder.ts';
import { Logger } from '../core/logger.ts';
import { projectAt } from '../core/project-folders.ts';
import { holdsKey } from '../core/redaction/index.ts';
import { showHidden } from '../core/show-hidden.ts';
import { RuleBook } from './rules.ts';
import { analyse } from './shell/analyse.ts';
import { ShellScope } from './shell/scope.ts';
import { type RuledRisk, verdictOn } from './verdict.ts';

const BUILT_IN = 'built in';

const SAYS = {
  allow: 'It runs without a question.',
  ask: "It needs approval in Tiller's shells, except in an autonomous goal.",
  alwaysAsk: 'It needs approval, even in an autonomous goal.',
  refuse: 'It is refused, and no approval changes that.',
};

const KEY = { kind: 'key', what: 'a key', rule: BUILT_IN, message: "Tiller's shells take no input that holds a key." };

const describe = async (risk: RuledRisk) => {
  const { kind, what, rule = BUILT_IN, paths } = risk;
  return { kind, what, rule, reason: `${await costOf([risk])}.`, paths };
};

/** `tiller guard check`: what an agent that started in this folder would be told. Nothing is run or saved. */
export async function checkCommand(command: string, config: ConfigFolder) {
  const [cwd, env] = [currentFolder(), currentEnvironment()];
  const project = projectAt(cwd, env);
  const book = new RuleBook(config, new Logger(config.log));
  const effects = analyse(command, new ShellScope(cwd, env), { runs: true });
  const judged = await verdictOn(effects, { project, configFolder: config.path, env, rules: book.rulesFor(project) });
  const refusal = judged.refusal ?? (holdsKey(command) ? KEY : undefined);
  const risks = refusal ? [] : judged.risks;

  const verdict = refusal ? 'refuse' : risks.length > 0 ? 'ask' : 'allow';
  const always = risks.some(asksInAGoal);
  const findings = refusal
    ? [{ kind: refusal.kind, what: refusal.what, rule: refusal.rule, reason: refusal.message }]
    : await Promise.all([...risks, ...judged.allowed.filter(({ rule }) => rule)].map(describe));
  const rows = findings.flatMap(({ kind, what, rule, reason }) => [
    [`  ${kind}`, showHidden(what)],
    ['', showHidden(reason)],
    ['', `Rule: ${showHidden(rule)}`],
  ]);
  const problems = book.problemsIn(project);
  return {
    fields: {
      verdict,
      in_goal: verdict === 'ask' && !always ? 'allow' : verdict,
      kind: findings[0]?.kind,
      rule: findings[0]?.rule,
      findings,
      project,
      problems,
    },
    text: `${verdict}: ${SAYS[always ? 'alwaysAsk' : verdict]}\n${rows.length > 0 ? presentTable(rows) : ''}`,
  };
}
