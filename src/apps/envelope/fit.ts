import { bytesOf, type JsonObject } from '../../core/json.ts';
import type { Observation } from '../model/provider.ts';
import { MAX_REPLY_BYTES, summarise } from '../model/summary.ts';
import { controlOf, executionOf } from './envelope.ts';

/** The envelope's own fields: the source, the delivery and the names. */
const ENVELOPE_BYTES = 400;
const MIN_SUMMARY_BYTES = 3000;

/** Under this key a result has its whole observations, for the outline. JSON passes over it. */
export const SEEN = Symbol('seen');

export interface SeenScreens {
  observations: Observation[];
  /** They followed actions, so what matters is what changed. */
  asChanges?: boolean;
  /** The texts that those actions typed, which the caller needn't be given back. */
  typed?: string[];
}

/** Adds as much of an observation as leaves the whole reply, envelope and all, within its bound. */
export function withSummary(result: JsonObject, observation: Observation, heading: JsonObject = {}): JsonObject {
  const control = controlOf('', { ...result, summary: observation });
  const room = MAX_REPLY_BYTES - ENVELOPE_BYTES - bytesOf([result, heading, control, executionOf(result)]);
  const summary = { ...heading, ...summarise(observation, Math.max(MIN_SUMMARY_BYTES, room)) };
  const seen: SeenScreens = { observations: [observation], asChanges: 'dispatched' in result };
  return { ...result, summary, [SEEN]: seen };
}
