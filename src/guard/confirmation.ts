import { statSync } from 'node:fs';
import { RISK_KINDS, type Risk } from '../command/consent.ts';
import { quietly } from '../core/files.ts';
import { isWithin, realPath } from '../core/paths.ts';
import { gitRootOf } from '../core/project-folders.ts';
import { maskKeys } from '../core/redaction/index.ts';
import { capture } from '../process/execute.ts';
import { committedAmong } from './committed.ts';
import { isDisk, isDisposable, looksBuilt } from './disposable.ts';
import { type Discard, type Effect, OWN_PID, readable } from './effects.ts';
import { ignoredAmong } from './ignored.ts';
import { isSpareCopy, type Loss, Losses } from './losses.ts';
import { type FenceContext, PathClassifier } from './path-classifier.ts';

/** With `isCommitted`, it only renews files that git holds unchanged. Those are saved, and nobody is asked. */
export type FoundRisk = Risk & { isCommitted?: boolean | undefined };

type Finding = Omit<FoundRisk, 'what' | 'cost'> & { cost?: string | undefined };

const IN_GIT_FOLDER = /\/\.git(\/|$)/;
/** What git makes again, or is better off without. */
const GIT_LEFTOVER = /\/\.git\/(.*\.(lock|sample|pid)|gc\.log|[A-Z_]+(MSG|_HEAD))$/;
/** No part of the history. */
const GIT_SETTING = /\/\.git\/(hooks|info|index$|rebase-|rr-cache)/;

/** More than this many aren't worth asking git about, and count as work. */
const MAX_GIT_CHECKS = 2000;

/**
 * All that the person should agree to, gravest first, with one risk of a kind for each part of the command. `ownPids`
 * gives the processes of the session that would run it.
 */
export async function findRisks(
  effects: readonly Effect[],
  fence: FenceContext,
  ownPids = async (): Promise<number[]> => [],
): Promise<FoundRisk[]> {
  const classifier = new PathClassifier(fence);
  const losses = await lossesOf(effects, classifier);
  const renewed = [...losses.values()].flat().flatMap((loss) => loss.renewed ?? []);
  const committed = await committedAmong(renewed.slice(0, MAX_GIT_CHECKS));
  const risks = new Map<string, FoundRisk>();
  for (const effect of effects) {
    const findings = risksOfLosing(losses.get(effect) ?? [], effect, committed);
    if (effect.type === 'risk') findings.push({ kind: effect.kind, cost: effect.cost, isUnsaved: effect.isUnsaved });
    if (effect.type === 'discard') findings.push(...(await risksOfDiscarding(effect, classifier)));
    if (effect.type === 'signal') {
      const pid = effect.pid.replace(/^-/, '');
      if (pid !== OWN_PID && !(await ownPids()).includes(Number(pid))) findings.push({ kind: 'kill' });
    }
    for (const finding of findings) {
      const what = maskKeys(readable(effect.what));
      const key = `${finding.kind} ${what}`;
      const cost = finding.cost && maskKeys(readable(finding.cost));
      risks.set(key, merged({ ...finding, what, cost }, risks.get(key)));
    }
  }
  return [...risks.values()].sort((a, b) => RISK_KINDS.indexOf(a.kind) - RISK_KINDS.indexOf(b.kind));
}

function merged(risk: FoundRisk, earlier: FoundRisk | undefined): FoundRisk {
  const paths = [...new Set([...(earlier?.paths ?? []), ...(risk.paths ?? [])])];
  const cost = earlier?.cost ?? risk.cost;
  return {
    kind: risk.kind,
    what: risk.what,
    ...(cost && { cost }),
    ...(paths.length > 0 && { paths }),
    ...((earlier?.isUnsaved || risk.isUnsaved) && { isUnsaved: true }),
    ...((earlier ?? risk).isCommitted && risk.isCommitted && { isCommitted: true }),
  };
}

/** What each effect would destroy, less what is nobody's work. */
async function lossesOf(effects: readonly Effect[], classifier: PathClassifier): Promise<Map<Effect, Loss[]>> {
  // The names of the folders above the project say nothing of its files.
  const project = realPath(classifier.fence.project);
  const inProject = (path: string) => (isWithin(path, project) ? path.slice(project.length) : path);
  const holdsWork = ({ path }: Loss) =>
    !isDisposable(inProject(path)) &&
    !GIT_LEFTOVER.test(path) &&
    !isSpareCopy(path) &&
    classifier.classify(path, true).some(({ zone }) => zone !== 'scratch');
  const losses = new Losses();
  const found: [Effect, Loss[]][] = [];
  for (const effect of effects) found.push([effect, (await losses.of(effect)).filter(holdsWork)]);

  const paths = new Set(found.flatMap(([, lost]) => lost.map(({ path }) => path)));
  const candidates = [...paths].filter((path) => path.startsWith('/') && looksBuilt(inProject(path)));
  const built = await ignoredAmong(candidates.slice(0, MAX_GIT_CHECKS));
  return new Map(found.map(([effect, lost]) => [effect, lost.filter(({ path }) => !built.has(path))]));
}

function risksOfLosing(lost: readonly Loss[], effect: Effect, committed: ReadonlySet<string>): Finding[] {
  const holdsRepository = (path: string) => quietly(() => statSync(`${path}/.git`).isDirectory());
  const isAccess = effect.type === 'write' && effect.destroys === 'access';
  return lost.map(({ path, cost, renewed }): Finding => {
    if (!path.startsWith('/')) return { kind: 'destructive', isUnsaved: true };
    const paths = [path];
    if (isDisk(path)) return { kind: 'irreversible', cost: 'overwrites a disk', paths };
    if (GIT_SETTING.test(path) || (isAccess && IN_GIT_FOLDER.test(path)))
      return { kind: 'destructive', isUnsaved: true, paths };
    if (IN_GIT_FOLDER.test(path) || (!isAccess && holdsRepository(path)))
      return { kind: 'irreversible', cost: "destroys a git repository's history, which no snapshot holds", paths };
    return { kind: 'destructive', cost, paths, isCommitted: renewed?.every((file) => committed.has(file)) };
  });
}

async function risksOfDiscarding(effect: Discard, classifier: PathClassifier): Promise<Finding[]> {
  const { path, reach, cost, branches } = effect;
  if (reach === 'remote') return [{ kind: 'irreversible', cost }];
  if (classifier.isScratch(path)) return [];
  if (!path.startsWith('/')) return [{ kind: reach ? 'irreversible' : 'destructive', cost, isUnsaved: true }];
  const root = realPath(gitRootOf(path) ?? path);
  if (!reach)
    return branches && (await isBranch(branches.join(), root)) ? [] : [{ kind: 'destructive', paths: [root] }];
  return branches && (await areMerged(branches, root)) ? [] : [{ kind: 'irreversible', cost }];
}

async function isBranch(name: string, root: string): Promise<boolean> {
  return (await capture('git', ['-C', root, 'show-ref', '--verify', `refs/heads/${name}`])).stdout !== '';
}

/** Whether every commit of these branches is on another branch, a tag or a remote too. */
async function areMerged(branches: readonly string[], root: string): Promise<boolean> {
  const others = [...branches.map((name) => `--exclude=${name}`), '--branches', '--tags', '--remotes'];
  const own = branches.map((name) => `refs/heads/${name}`);
  const { stdout } = await capture('git', ['-C', root, 'rev-list', '--count', ...own, '--not', ...others, '--']);
  return stdout.trim() === '0';
}
