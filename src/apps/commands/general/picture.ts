// The screenshot that look and act give to a model.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Attachment } from '../../../command/reply.ts';
import type { JsonObject } from '../../../core/json.ts';
import { isPage } from '../../model/actions.ts';
import type { PictureRequest } from '../../model/pictures.ts';
import { providerOf, type Target } from '../../model/target.ts';
import { DEVICE_READ_MS, type TargetHandle } from '../../targets/target-handle.ts';
import type { Context } from './shared.ts';

const seenScreen = z.object({ summary: z.object({ page: z.object({ viewport: z.object({ width: z.number() }) }) }) });

/** A phone's screen in the units of a tap, which on iOS are points. A WebView's size is only its own. */
function screenOf(target: Target, result: JsonObject): PictureRequest['located'] {
  const width = seenScreen.safeParse(result).data?.summary.page.viewport.width;
  return width && !isPage(target.platform, providerOf(target)) ? { width, mask: [] } : undefined;
}

/** `result` has the screen as it was just read. Only a web page has an `area` other than its screen. */
export async function takePicture(
  screen: TargetHandle,
  result: JsonObject,
  { artifacts, current, deadline }: Context,
  area: Pick<PictureRequest, 'selector' | 'fullPage'> = {},
) {
  const { target } = screen;
  const subject = target.platform === 'web' ? area : { located: screenOf(target, result) };
  const stem = join(artifacts.open(), `screenshot-${crypto.randomUUID().slice(0, 8)}`);
  const request = { path: stem, format: 'png', fit: true, ...subject } as const;
  const { files = [], ...picture } = await screen.screenshot(request, deadline.within(DEVICE_READ_MS));
  for (const { path } of files) {
    artifacts.grew(statSync(path).size);
    current?.intentOn(target)?.keepPicture(path);
  }
  return { ...picture, ...files[0], parts: files.length > 1 ? files : undefined };
}

const image = z.object({ path: z.string(), mimeType: z.string() });
const withPicture = z.object({ screenshot: image.extend({ parts: z.array(image).optional() }) });

export function imagesOf(result: JsonObject): Attachment[] {
  const picture = withPicture.safeParse(result).data?.screenshot;
  return (picture ? (picture.parts ?? [picture]) : []).map(({ path, mimeType }) => ({ type: 'image', mimeType, path }));
}
