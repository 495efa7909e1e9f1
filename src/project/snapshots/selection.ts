import { foldersAbove, type RawName, withoutSlash } from '../names.ts';
import { DEFAULT_LIMITS, type Limits, MIB } from './limits.ts';

const MAX_FILES = 100_000;

interface SizeBudget {
  bytes: number;
  /** What the smallest file counts as, so that one limit bounds both the size and the number of files. */
  least: number;
  /** A file above this is left out by itself, before any folder of source is. */
  large: number;
}

export function budgetOf({ maxMiB }: Limits): SizeBudget {
  const base = Math.min(maxMiB, DEFAULT_LIMITS.maxMiB) * MIB;
  return { bytes: maxMiB * MIB, least: base / MAX_FILES, large: base / 200 };
}

interface Folder {
  name: RawName;
  weight: number;
  /** The weight of its files that aren't large. */
  small: number;
  /** One of those is known to be part of the project. */
  hasSource: boolean;
  folders: Folder[];
}

type Measure = 'weight' | 'small';

function foldersOf(weights: ReadonlyMap<RawName, number>, { large }: SizeBudget, isKnown: (name: RawName) => boolean) {
  const empty = (name: RawName): Folder => ({ name, weight: 0, small: 0, hasSource: false, folders: [] });
  const root = empty('');
  const all = new Map<RawName, Folder>();
  for (const [file, weight] of weights) {
    const isSource = weight <= large && isKnown(file);
    let parent = root;
    for (const name of ['', ...foldersAbove(file).reverse()]) {
      const folder = name === '' ? root : (all.get(name) ?? empty(`${name}/`));
      if (folder !== root && !all.has(name)) parent.folders.push(folder);
      all.set(name, folder);
      folder.weight += weight;
      folder.small += weight <= large ? weight : 0;
      folder.hasSource ||= isSource;
      parent = folder;
    }
  }
  return root;
}

const withoutSource = ({ folders }: Folder): Folder[] =>
  folders.flatMap((folder) => (folder.hasSource ? withoutSource(folder) : [folder]));

/** The deepest folder inside that is still most of it. */
function narrow(folder: Folder, measure: Measure, share: number): Folder {
  const inner = folder.folders.find((each) => each[measure] > share * folder[measure]);
  return inner ? narrow(inner, measure, share) : folder;
}

/** The large files, and the folders of data whose other files are large together, each with its weight. */
export function bulkyAmong(
  weights: ReadonlyMap<RawName, number>,
  budget: SizeBudget,
  isKnown: (name: RawName) => boolean,
) {
  const dataFolders = withoutSource(foldersOf(weights, budget, isKnown)).filter(({ small }) => small > budget.large);
  const names = new Set(dataFolders.map(({ name }) => name));
  return [
    ...dataFolders.map(({ name, weight }) => [name, weight] as const),
    ...[...weights].filter(([name, weight]) => weight > budget.large && !isInside(name, names)),
  ];
}

/** The heaviest, as few as make up the excess. */
export function heaviest(weights: readonly (readonly [RawName, number])[], excess: number): RawName[] {
  const names: RawName[] = [];
  let rest = excess;
  for (const [name, weight] of [...weights].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))) {
    if (rest <= 0) break;
    names.push(name);
    rest -= weight;
  }
  return names;
}

/**
 * The files and folders to leave out so that the rest fits, with the project's own source going last. `isKnown` says
 * whether a file is tracked, or was saved before.
 */
export function chooseLeftOut(
  sizes: ReadonlyMap<RawName, number>,
  budget: SizeBudget,
  isKnown: (name: RawName) => boolean,
): RawName[] {
  const weights = new Map([...sizes].map(([name, size]) => [name, Math.max(size, budget.least)]));
  const leftOut = new Set<RawName>();
  const next = (): RawName[] => {
    const files = [...weights];
    const tooLarge = files.filter(([, weight]) => weight > budget.bytes).map(([name]) => name);
    if (tooLarge.length > 0) return tooLarge;
    const root = foldersOf(weights, budget, isKnown);
    if (root.weight <= budget.bytes) return [];
    const data = withoutSource(root);
    const huge = data.filter(({ weight }) => weight > budget.bytes);
    if (huge.length > 0) return huge.map((folder) => narrow(folder, 'weight', 0.9).name);
    if (root.small <= budget.bytes) return heaviest(files, root.weight - budget.bytes);

    const excess = root.small - budget.bytes;
    const weighed = (folders: Folder[]) => folders.map(({ name, small }) => [name, small] as const);
    const enough = data.filter(({ small }) => small >= Math.max(excess, budget.large));
    if (enough.length > 0) return heaviest(weighed(enough), excess);
    const loose = files.filter(([name, weight]) => !name.includes('/') && weight <= budget.large);
    // The files at the top go before a folder that weighs less than all of them.
    const looseWeight = loose.reduce((total, [, weight]) => total + weight, 0);
    if (root.folders.every(({ small }) => small < looseWeight)) {
      const unknown = loose.filter(([name]) => !isKnown(name));
      return heaviest(unknown.length > 0 ? unknown : loose, excess);
    }
    return heaviest(weighed(root.folders.map((folder) => narrow(folder, 'small', 0.5))), excess);
  };
  for (let names = next(); names.length > 0; names = next()) {
    for (const name of names) leftOut.add(name);
    for (const name of weights.keys()) if (leftOut.has(name) || isInside(name, leftOut)) weights.delete(name);
  }
  return [...leftOut].filter((name) => !isInside(withoutSlash(name), leftOut));
}

const isInside = (name: RawName, folders: ReadonlySet<RawName>) =>
  foldersAbove(name).some((folder) => folders.has(`${folder}/`));
