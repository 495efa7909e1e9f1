import * as lucide from 'lucide';
import { h } from 'preact';

const TILLER: lucide.IconNode = [['path', { d: 'M3 5l12 3v13c3.5 0 6-1.3 6-4.2 0-3.2-3-4.2-6-5' }]];

const ICONS = {
  tiller: TILLER,
  terminal: lucide.SquareTerminal,
  files: lucide.Folder,
  page: lucide.Globe,
  editor: lucide.FileCode,
  review: lucide.FileDiff,
  accept: lucide.Check,
  undo: lucide.Undo2,
  history: lucide.History,
  copy: lucide.GitFork,
  goals: lucide.Target,
  monitor: lucide.Activity,
  settings: lucide.Settings2,
  agent: lucide.Sparkles,
  code: lucide.Bot,
  play: lucide.Play,
  branch: lucide.GitBranch,
  bug: lucide.Bug,
  star: lucide.Star,
  file: lucide.File,
  plus: lucide.Plus,
  close: lucide.X,
  more: lucide.Ellipsis,
  search: lucide.Search,
  splitRight: lucide.Columns2,
  splitDown: lucide.Rows2,
  unzoom: lucide.Minimize2,
  up: lucide.ChevronUp,
  down: lucide.ChevronDown,
  right: lucide.ChevronRight,
  parent: lucide.CornerLeftUp,
  back: lucide.ArrowLeft,
  forward: lucide.ArrowRight,
  reload: lucide.RotateCw,
  popOut: lucide.ExternalLink,
  save: lucide.Save,
  stop: lucide.CircleStop,
  warning: lucide.TriangleAlert,
  verified: lucide.CircleCheck,
  altered: lucide.FilePen,
  observed: lucide.Eye,
  claimed: lucide.MessageSquare,
  refuted: lucide.CircleX,
  none: lucide.CircleDashed,
};

export type IconName = keyof typeof ICONS;

export const isIcon = (name: string): name is IconName => Object.hasOwn(ICONS, name);

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {ICONS[name].map(([tag, attributes]) => h(tag, { ...attributes }))}
    </svg>
  );
}
