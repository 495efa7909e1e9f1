import { passes } from '../../apps/model/capture-log.ts';
import type { CapturePage, CaptureQuery, Lifecycle } from '../../apps/model/provider.ts';
import { shorten } from '../../apps/model/text.ts';
import { invalidArgument } from '../../core/errors.ts';
import { REDACTED } from '../../core/redaction/index.ts';
import { fitsIn } from '../../core/reply-size.ts';
import type { TabCall } from './tab-call.ts';

const MAX_VALUE_LENGTH = 16_384;

const cookiesOf = async ({ tab, deadline }: TabCall) =>
  (await deadline.race(tab.session.send('Network.getCookies', { urls: [tab.url] }))).cookies;

/** What the page has stored, as it stands now. A cookie that the page's own scripts can't read isn't shown either. */
export async function readStorage(
  call: TabCall,
  { after, limit, room, where = {} }: CaptureQuery,
): Promise<CapturePage> {
  const stored = await call.ask(await call.top(), 'storage');
  const cookies = (await cookiesOf(call)).map(({ name, value, domain, path, httpOnly, secure }) => {
    return { area: 'cookie', key: name, value: httpOnly ? REDACTED : value, domain, path, httpOnly, secure };
  });
  const all = [...stored, ...cookies]
    .filter((item) => passes(item, where))
    .sort((a, b) => `${a.area} ${a.key}`.localeCompare(`${b.area} ${b.key}`));
  const start = after === undefined ? 0 : Number(/^state:(\d+)$/.exec(after)?.[1]);
  if (Number.isNaN(start)) throw invalidArgument('factCursor', 'is not a cursor of this stream.');
  const items = all
    .slice(start, start + limit)
    .map((item) => ({
      ...item,
      ...(item.value.length > MAX_VALUE_LENGTH && { value: shorten(item.value, MAX_VALUE_LENGTH), truncated: true }),
    }))
    .filter(fitsIn(room));
  const next = start + items.length;
  const hasMore = next < all.length;
  return { items, gap: false, hasMore, nextCursor: `state:${hasMore ? next : 0}`, watermarkCursor: 'state:0' };
}

/** Sets a key, or without a value removes it, or without a key empties the area. */
export async function store(call: TabCall, { area, key, value }: Extract<Lifecycle, { operation: 'store' }>) {
  const { tab, deadline } = call;
  const areas = ['local', 'session'].filter((name) => area === name || area === 'all');
  if (areas.length > 0) await call.ask(await call.top(), 'store', areas, key, value);
  if (area === 'all' && key === undefined) {
    const everything = { origin: new URL(tab.url).origin, storageTypes: 'indexeddb,cache_storage,service_workers' };
    await deadline.race(tab.session.send('Storage.clearDataForOrigin', everything));
  }
  if (area !== 'cookie' && area !== 'all') return;
  if (key !== undefined && value !== undefined) {
    await deadline.race(tab.session.send('Network.setCookie', { url: tab.url, path: '/', name: key, value }));
    return;
  }
  for (const { name, domain, path } of await cookiesOf(call)) {
    if (key === undefined || key === name)
      await deadline.race(tab.session.send('Network.deleteCookies', { name, domain, path }));
  }
}
