import type { Manifest } from './apk.ts';

export interface Grant {
  granted: boolean;
  flags: Set<string>;
}

/** What the package manager knows of one installed package. */
export class Package {
  readonly appOps = new Map<string, string>();
  readonly #grants = new Map<string, Grant>();

  constructor(
    public manifest: Manifest,
    readonly requested: string[],
  ) {}

  get path(): string {
    return `/data/app/~~Zk3vQ1x_9bT0aLw2pHs7Yg==/${this.manifest.name}-Rm5c8N-eJ4uXo6dKq1WtBA==/base.apk`;
  }

  permission(name: string, user = 0): Grant {
    const grant = this.#grants.get(`${user} ${name}`) ?? { granted: false, flags: new Set<string>() };
    this.#grants.set(`${user} ${name}`, grant);
    return grant;
  }

  clear(): void {
    this.#grants.clear();
    this.appOps.clear();
  }
}
