/** A fresh copy of a real web app, on loopback. */
export interface App {
  url: string;
  /** What the app itself has stored, from its API, its files or its model. */
  state(): Promise<unknown>;
  stop(): Promise<void>;
}

/** Starts an app that keeps its data in an empty folder. */
export type StartApp = (folder: string) => Promise<App>;
