/** The part of a goal's report that the goals view shows. */
export interface GoalDetails {
  source: {
    project?: string | undefined;
    branch?: string | undefined;
    commit?: string | undefined;
    isUncommitted: boolean;
    at: number;
  };
  remarks: { kind: string; subject?: string | undefined }[];
  altered: AlteredScene[];
  criteria: CriterionScene[];
  diffstat?:
    | {
        files: number;
        added: number;
        removed: number;
        stats: { path: string; added?: number | undefined; removed?: number | undefined }[];
      }
    | undefined;
  steps: { step: number; input: string; exitCode: number | null }[];
}

export interface AlteredScene {
  path?: string | undefined;
  whys: string[];
  reasons: string[];
  diff?: { hunks: string; omitted?: string | undefined } | undefined;
}

export interface CriterionScene {
  text: string;
  proof: string;
  detail: string;
  /** Absent without a check. */
  outcomes?: [before: string, after: string] | undefined;
  without?: 'fails' | 'passes' | 'unknown' | undefined;
  amendments: { reason: string; replaced?: { text: string; check?: string | undefined } | undefined }[];
}
