import type { GoalDetails } from './goal-details.ts';
import type { Layout } from './layout.ts';

/** All that the page draws, as the runtime sends it. The page keeps no other state of the workspace. */
export interface Scene {
  name: string;
  language: UiLanguage;
  home: string;
  theme: Theme;
  text: TextStyle;
  /** Actions by chord. */
  keys: Record<string, string>;
  dock: { side: DockSide; buttons: DockButton[] };
  /** It is a page's own window. */
  isPoppedOut: boolean;
  tabs: TabScene[];
  stage: ActiveTabScene | null;
  /** Every block, drawn or not, so that the page knows what to let go of. */
  blockIds: number[];
  panel: Panel | null;
  /** What is wrong in the settings files. */
  problems: string[];
  /** What came of the person's last action, or why it was refused. */
  notice: { text: string; isRefusal: boolean } | null;
  /** Of every window. */
  agents: { count: number; waiting: number };
  /** `more` counts the requests that have no card yet. The colours are those of the built-in theme. */
  approvals: { cards: ApprovalCard[]; more: number; colors: Theme['colors'] };
}

/** A request that waits for the person's answer. */
export interface ApprovalCard {
  id: string;
  command: string;
  cwd: string;
  /** Tiller's words and quoted parts of the command, in turn. */
  cost: string[];
  isIrreversible: boolean;
  agent: string | null;
  block: number | null;
  goal: { id: string; objective: string } | null;
}

export const LANGUAGES = ['en', 'ru', 'pt', 'zh'] as const;
export const VIEWS = ['terminal', 'page', 'files', 'editor', 'review', 'goals', 'monitor', 'settings'] as const;
export const DOCK_SIDES = ['left', 'right', 'top', 'bottom', 'hidden'] as const;
export const TILES = ['cpu', 'cores', 'mem', 'disk', 'net', 'procs'] as const;
export const THEME_COLORS = [
  'chrome',
  'surface',
  'raised',
  'border',
  'text',
  'muted',
  'accent',
  'good',
  'warn',
  'bad',
  'selection',
] as const;
export const DOCK_ICONS = [
  'terminal',
  'files',
  'page',
  'review',
  'goals',
  'monitor',
  'settings',
  'agent',
  'code',
  'play',
  'branch',
  'bug',
  'star',
] as const;

export type UiLanguage = (typeof LANGUAGES)[number];
export type ViewName = (typeof VIEWS)[number];
export type DockSide = (typeof DOCK_SIDES)[number];
export type Signal = 'done' | 'waiting';

export interface Theme {
  base: 'dark' | 'light';
  colors: Record<(typeof THEME_COLORS)[number], string>;
  /** The terminal's sixteen. */
  ansi: string[];
}

export interface TextStyle {
  fontFamily: string;
  fontSize: number;
  scrollback: number;
  cursor: 'block' | 'bar' | 'underline';
  renderer: 'auto' | 'webgl' | 'dom';
}

export interface Skin {
  panels: { kind: (typeof TILES)[number]; title?: string; rows?: number }[];
  colors?: { a?: string; b?: string } | undefined;
}

export interface DockButton {
  id: string;
  action: string;
  icon: (typeof DOCK_ICONS)[number];
  title?: string;
}

export interface TabScene {
  id: number;
  title: string;
  signal: Signal | null;
  /** For the Agents tab, how many sessions it holds. */
  agents: number | null;
  /** Its active block, and what that shows when it is more than a prompt. */
  block: number;
  doing: { view: ViewName; title: string } | null;
  dirty: boolean;
}

/** The active tab. */
export interface ActiveTabScene {
  tab: number;
  layout: Layout;
  activeBlock: number;
  hiddenByZoom: number;
  /** Only those that are drawn. */
  blocks: BlockScene[];
  /** The Agents tab lists its blocks, and draws one. */
  roster: { id: number; title: string; folder: string; busy: boolean; signal: Signal | null }[] | null;
}

export type BlockScene = {
  id: number;
  title: string;
  folder: string;
  signal: Signal | null;
  find: string | null;
} & Content;

export type BlockOf<View extends ViewName> = Extract<BlockScene, { view: View }>;

export type Content =
  | TerminalContent
  | PageContent
  | FilesContent
  | EditorContent
  | ReviewContent
  | GoalsContent
  | MonitorContent
  | SettingsContent;

export interface TerminalContent {
  view: 'terminal';
  session: string | null;
  running: string | null;
  agent: string | null;
  status: AgentStatus;
  numbers: AgentNumbers | null;
  /** What the guard last refused its agent. */
  refusal: string | null;
  /** Its agent's client doesn't know Tiller yet. */
  offersSetup: boolean;
  branch: string | null;
  isCopy: boolean;
  ports: number[];
  /** An agent's session keeps the size that the agent chose, until the person types in it. */
  keepsSize: boolean;
  run: { command: string; code: number | null; done: boolean } | null;
  /** The shell has gone or never started, and why. */
  ended: string | null;
  /** The command that takes up the agent's conversation from before a restart. */
  resume: string | null;
}

export type AgentStatus = 'idle' | 'working' | 'waiting';

export interface AgentNumbers {
  model: string | null;
  contextPercent: number | null;
  costUsd: number | null;
  limits: Record<string, { usedPercent: number; resetsAt: number | null }> | null;
  helpers: number;
  lastTool: string | null;
  note: string | null;
  noteDetail: string | null;
}

export interface ReviewFile {
  path: string;
  status: 'added' | 'deleted' | 'modified';
  accepted: boolean;
  committed: boolean;
  /** What was accepted of it is an earlier version. */
  isOutdated: boolean;
  /** Git's modes, before and after, as far as they are worth showing. */
  modes: string[];
  fingerprint: string;
  added: number;
  removed: number;
  /** Null while it is folded. Each line begins with git's mark. */
  hunks: { accepted: boolean; committed: boolean; oldLine: number; newLine: number; lines: string[] }[] | null;
}

/** One that a merge or a pull request would take along. `paths` are its files of which the diff shows nothing. */
export interface ReviewCommit {
  hash: string;
  subject: string;
  isInProject: boolean;
  paths: string[];
  more: number;
}

/** What the commit that is being asked about will hold. */
export interface CommitSummary {
  onlyAccepted: boolean;
  files: { path: string; isPartial: boolean }[];
  /** How many files will still have changes. */
  left: number;
}

export interface ReviewContent {
  view: 'review';
  files: ReviewFile[];
  /** Files that a copy has committed a change to, and that are back as the project has them. */
  reverted: string[];
  commits: ReviewCommit[];
  /** How many more files have changed than are listed. */
  more: number;
  branch: string | null;
  isCopy: boolean;
  ahead: number;
  dirty: boolean;
  isLoading: boolean;
  problem: string | null;
}

export interface PageContent {
  view: 'page';
  url: string;
  loading: boolean;
  canGoBack: boolean;
  canGoForward: boolean;
  dialog: { type: string; message: string; defaultValue?: string } | null;
  /** What is emulated or mocked in it. */
  conditions: string | null;
  problem: string | null;
}

export interface FileRow {
  /** From the block's folder. */
  path: string;
  name: string;
  depth: number;
  kind: 'file' | 'open' | 'closed' | 'more';
}

export interface FilesContent {
  view: 'files';
  rows: FileRow[];
  problem: string | null;
}

export interface EditorContent {
  view: 'editor';
  path: string | null;
  dirty: boolean;
  changedOnDisk: boolean;
  problem: string | null;
}

export interface GoalScene {
  id: string;
  objective: string;
  status: string;
  reason: string | null;
  proof: string;
  checking: boolean;
  stepsUsed: number;
  maxSteps: number;
  minutesLeft: number;
  nextAction: string | null;
  stale: boolean;
  /** Null while it is folded. */
  details: GoalDetails | null;
}

export interface GoalsContent {
  view: 'goals';
  goals: GoalScene[];
}

export interface MonitorContent {
  view: 'monitor';
  skin: Skin;
  /** Fractions, oldest first. */
  cpu: number[];
  cores: number[];
  memory: { used: number; total: number }[];
  disk: { used: number; total: number } | null;
  /** Bytes a second. */
  network: { received: number; sent: number }[];
  processes: { block: number; title: string; count: number; cpu: number; memory: number }[];
}

export interface SettingRow {
  key: string;
  about: string;
  kind: 'toggle' | 'choice' | 'text';
  value: string;
  choices: string[];
}

export interface SettingsContent {
  view: 'settings';
  query: string;
  rows: SettingRow[];
}

/** An action as a menu or the palette offers it. */
export interface MenuItem {
  action: string;
  /** Shown in place of the action's own label, or after it. */
  title?: string;
  /** It asks for its argument first. */
  asks?: boolean;
  /** In a list: the row's time, or its agent's state. */
  at?: number;
  status?: AgentStatus | Signal;
  /** A line comes before it. */
  apart?: boolean;
}

export type Panel =
  | { id: 'palette'; query: string; offers: MenuItem[] }
  | { id: 'menu'; anchor: string; block: number | undefined; offers: MenuItem[] }
  /** `title` is the action that opened it. */
  | { id: 'list'; title: string; block: number | undefined; offers: MenuItem[] }
  /** Asks where a page should open. */
  | { id: 'ask'; url: string; block: number | undefined; offers: MenuItem[] }
  /** Asks for an action's argument. A path starts in `folder`. */
  | {
      id: 'prompt';
      action: string;
      block: number | undefined;
      value: string;
      folder: string | undefined;
      offers: MenuItem[];
      problem: string | undefined;
      commit?: CommitSummary;
    }
  /** Asks before something that is running or unsaved is lost. */
  | { id: 'confirm'; action: string; losses: PlacedLoss[] };

export type PromptPanel = Extract<Panel, { id: 'prompt' }>;

export interface Loss {
  /** `outward` is for what leaves this machine. */
  kind: 'running' | 'unsaved' | 'outward';
  what: string;
}

export interface PlacedLoss extends Loss {
  block: number;
  /** Its tab's title. */
  tab: string;
}
