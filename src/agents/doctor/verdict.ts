/** What doctor found of one part of a client's set-up. `optional` is amiss, and things work all the same. */
export interface Verdict {
  status: 'ok' | 'missing' | 'optional';
  detail: string;
  fix?: string;
}

export const works = (detail: string): Verdict => ({ status: 'ok', detail });

export const broken = (detail: string, fix: string): Verdict => ({ status: 'missing', detail, fix });

export const amiss = (detail: string, fix?: string): Verdict => ({ status: 'optional', detail, fix });
