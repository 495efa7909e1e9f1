// The recording of a whole browser, from web-open to web-close.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { QuotaFolder } from '../../../core/quota-folder.ts';
import { sha256 } from '../../operations/evidence/record.ts';
import type { BrowserSession, Browsers } from '../../targets/browsers.ts';
import { Recording } from '../../targets/recording.ts';

type Services = { browsers: Browsers; artifacts: QuotaFolder };

const pathOf = ({ sessionId }: BrowserSession, { artifacts }: Services, extension: string) =>
  join(artifacts.open(), `recording-${sessionId}.${extension}`);

/** A browser that can't record is closed again. */
export async function startRecording(started: { session: BrowserSession; targetId: string }, services: Services) {
  const { session, targetId } = started;
  session.recording = new Recording(session.host, pathOf(session, services, 'spool'));
  await session.recording.show(targetId, { followsActions: true }).catch(async (error) => {
    await services.browsers.close(session);
    throw error;
  });
}

export async function saveRecording(session: BrowserSession, services: Services) {
  const { recording } = session;
  if (!recording) return undefined;
  session.recording = undefined;
  const path = pathOf(session, services, 'webm');
  const facts = await recording.save(path, { isLast: true });
  if (!facts) return undefined;
  const bytes = readFileSync(path);
  services.artifacts.grew(bytes.length);
  return { path, sha256: sha256(bytes), bytes: bytes.length, durationMs: facts.durationMs, note: facts.note };
}
