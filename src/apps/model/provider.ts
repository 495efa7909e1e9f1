import type { Deadline } from '../../core/deadline.ts';
import type { JsonObject } from '../../core/json.ts';
import type { AppAction, TouchAction } from './actions.ts';
import type { ScreenChanges } from './changes.ts';
import type { Bounds, PixelSize } from './geometry.ts';
import type { NodeSummary, ObservedNode } from './node.ts';
import type { OutlineTree } from './outline-tree.ts';
import type { Picture, PictureRequest } from './pictures.ts';
import type { Problems } from './problems.ts';
import type { Selector } from './selector.ts';
import type { RecordingRequest } from './video.ts';

/**
 * What every platform implements. It lives in a host process of its own, one for each browser or device, so all that
 * passes through it is JSON. A failure is a TillerError. Every change is an `Attempt`, which says how far it came.
 */
export interface Provider<Act = AppAction, Life = Lifecycle> {
  observe(request: ScreenAddress & Query, deadline: Deadline): Promise<Observation>;
  act(request: ScreenAddress & ActRequest<Act>, deadline: Deadline): Promise<ActionOutcome>;
  capture(request: ScreenAddress & CaptureQuery, deadline: Deadline): Promise<CapturePage>;
  screenshot(request: ScreenAddress & PictureRequest, deadline: Deadline): Promise<Picture>;
  /** Whatever a platform has besides its screens: opening, listing and closing them, and their stored data. */
  lifecycle(request: Life, deadline: Deadline): Promise<JsonObject>;
}

export type ProviderVerb = (request: never, deadline: Deadline) => Promise<unknown>;

export type ScreenVerbs = Omit<Provider<AppAction | TouchAction>, 'lifecycle'>;

/** Which of the host's screens: a browser's tab, a device's app. */
export interface ScreenAddress {
  view: string;
  access?: AppAccess;
}

/** How an app on a device is reached. */
export interface AppAccess {
  provider?: string;
  webViewId?: string;
  socketName?: string;
  pageUrlFilter?: string;
  vmServiceUrl?: string;
  wdaUrl?: string;
  wdaSessionId?: string;
}

/** With none of these, what is on screen. With any, a list from the whole page. */
export interface Query {
  find?: string;
  offset?: number;
  selector?: Selector;
  /** Only what is inside the one element that this matches. Text alone stands for its row. */
  within?: Selector;
  /** Only controls, with what the platform knows of each. `root` narrows it to the parts of the page that match. */
  controls?: { root?: Selector };
  limit?: number;
  /** Say what has changed since the last observation of the screen. */
  changes?: boolean;
  /** Also give the problems that no reply has told of yet, which uses them up. */
  problems?: boolean;
  /** This is the look after that action, which may be answered with the reading that the action ended on. */
  afterActionId?: string;
  /** On a phone, the platform's own tree in place of nodes. */
  dump?: DumpFilters;
  /** On a phone, also say which of these the selector `text` finds on screen. */
  texts?: string[];
}

export interface DumpFilters {
  /** As the device gave it. */
  raw?: boolean;
  compact?: boolean;
  textFilter?: string;
  resourceIdFilter?: string;
  classFilter?: string;
  visibleOnly?: boolean;
  maxNodes: number;
  maxDepth?: number;
}

export const isScreenQuery = ({ find, offset, selector, within, controls }: Query) =>
  find === undefined && offset === undefined && !selector && !within && !controls;

export interface Dialog {
  type: string;
  message: string;
  defaultValue?: string;
}

export interface ScreenState {
  /** Changes when another page takes this one's place. */
  navigationId: string;
  url?: string;
  title?: string;
  readyState?: string;
  viewport?: { width: number; height: number; scrollY?: number; scrollHeight?: number };
  /** What is emulated or mocked, in a few words. */
  conditions?: string;
  /** Which of an app's WebViews this is. */
  webViewId?: string;
  bodyText?: string;
}

export interface Foreground {
  /** `observed` is for when no app was named. */
  status: 'match' | 'mismatch' | 'unknown' | 'observed';
  expected: { packageName: string } | undefined;
  actual: { packageName: string; activity?: string } | null;
  source: string;
  observedAtMs: number;
}

export interface Observation {
  page: ScreenState;
  activity?: string;
  foreground?: Foreground;
  /** Only while it is up. */
  keyboard?: { visible: true; bounds: Bounds | undefined };
  dump?: JsonObject;
  texts?: string[];
  /** While one is open the page can't be read, and there are no nodes. */
  dialog?: Dialog;
  /** The host's other screens, when it has any. */
  tabs?: { targetId: string; url: string; title: string }[];
  changes?: ScreenChanges;
  problems?: Problems;
  warnings?: Warning[];
  nodes: ObservedNode[];
  /** The same with their containers, for all queries but `selector` and `controls`. No JSON reply has it. */
  outline?: OutlineTree;
  /** How many nodes the query covers, listed or not. */
  total: number;
  onScreen: boolean;
}

export interface Warning {
  code: string;
  message: string;
}

/** A reply leaves an empty list out. */
export const unlessEmpty = <Item>(list: Item[]) => (list.length > 0 ? list : undefined);

export interface Delivery {
  /** Whether the app was reached. Null where not even that is known. */
  dispatched: boolean | null;
  /** Whether the outcome is unknown. */
  ambiguous: boolean;
}

export interface ActRequest<Act = AppAction> {
  action: Act;
  actionId: string;
  /** Refuse unless this page is still the one that is shown. */
  navigationId?: string;
  /** Also say how a later run can find the elements again. */
  forReplay?: boolean;
  /** A goal's check asks for it. */
  byCheck?: boolean;
  /** For what a person does: the folder that keeps the downloads which follow. */
  keepDownloadsIn?: string;
}

/** `dispatched` is false when things were as asked already. */
export interface ActionOutcome extends Delivery {
  /** False when the app was still busy with the action's effects when the wait for them ended. */
  settled: boolean;
  element?: NodeSummary;
  /** Selectors that take the place of the action's references, by the argument's name. */
  stable?: { selector?: Selector; to?: Selector };
  /** The text went into a password field, and must not be stored. */
  secret?: true;
  warnings?: Warning[];
  problems?: Problems;
  /** What this kind of action has to tell: a value, a file, a status code. */
  result?: JsonObject;
}

export const STREAMS = ['logs', 'network', 'state', 'events'] as const;

export type CaptureStream = (typeof STREAMS)[number];

export interface CaptureQuery {
  stream: CaptureStream;
  /** Only items after this cursor. */
  after?: string;
  sinceMs?: number;
  afterActionId?: string;
  limit: number;
  /** Each named field of an item must hold this text, or be this number. */
  where?: Record<string, string | number | undefined>;
  bodyMaxBytes?: number;
  /** The most that the items may take, as `escapedSize` counts it. */
  room?: number;
}

export interface CapturePage {
  items: object[];
  /** Requests that have begun and not ended. */
  pending?: object[];
  /** Items in the asked range were dropped for room. */
  gap: boolean;
  hasMore: boolean;
  nextCursor: string;
  /** Where the stream ends now. */
  watermarkCursor: string;
}

export type Lifecycle =
  | RecordingRequest
  | {
      operation: 'launch';
      program: string;
      profile: string;
      downloads: string;
      headless: boolean;
      /** A person uses it, through the window. */
      attended?: boolean;
      keepsSession?: boolean;
      viewport: PixelSize;
      args: string[];
    }
  | { operation: 'connect'; address: string; downloads: string }
  | { operation: 'list' }
  /** Of the tabs in one window, only the front one is drawn. */
  | { operation: 'openView'; ownWindow?: true }
  | ({ operation: 'showView' | 'closeView' } & ScreenAddress)
  /** Stops the load that the running action waits for, and ends its wait for the page to settle. */
  | ({ operation: 'interrupt' } & ScreenAddress)
  /** Gives the `urls` of the mocks and blocks in force that no check has made. */
  | ({ operation: 'listRules' } & ScreenAddress)
  | ({ operation: 'store'; area: 'local' | 'session' | 'cookie' | 'all'; key?: string; value?: string } & ScreenAddress)
  | { operation: 'close' };
