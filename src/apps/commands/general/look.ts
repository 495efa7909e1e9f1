import { statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { invalidArgument, toFailure } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { isPage, PROVIDERS, providersOf } from '../../model/actions.ts';
import type { PictureRequest } from '../../model/pictures.ts';
import { isScreenQuery } from '../../model/provider.ts';
import { NARROWING, referenceIn, selector } from '../../model/selector-schema.ts';
import { providerOf, type Target } from '../../model/target.ts';
import { DEVICE_READ_MS, type TargetHandle } from '../../targets/target-handle.ts';
import { handleOf } from '../../targets/targets.ts';
import { chooseTarget, targetChoice } from '../default-target.ts';
import { clientOf } from '../screen/address.ts';
import { READS_SCREEN } from '../screen/reads.ts';
import { type Context, define, GENERAL, inTurn, lookAt } from './shared.ts';

async function takePicture(screen: TargetHandle, subject: Omit<PictureRequest, 'path' | 'format'>, context: Context) {
  const { artifacts, current, deadline } = context;
  const stem = join(artifacts.open(), `screenshot-${crypto.randomUUID().slice(0, 8)}`);
  const request = { path: stem, format: 'png', fit: true, ...subject } as const;
  const { files = [], ...picture } = await screen.screenshot(request, deadline.within(DEVICE_READ_MS));
  for (const { path } of files) {
    artifacts.grew(statSync(path).size);
    current?.intentOn(screen.target)?.keepPicture(path);
  }
  return { ...picture, ...files[0], parts: files.length > 1 ? files : undefined };
}

const seenScreen = z.object({ summary: z.object({ page: z.object({ viewport: z.object({ width: z.number() }) }) }) });

/** A phone's screen in the units of a tap, which on iOS are points. A WebView's size is only its own. */
function screenOf(target: Target, result: JsonObject): PictureRequest['located'] {
  const width = seenScreen.safeParse(result).data?.summary.page.viewport.width;
  return width && !isPage(target.platform, providerOf(target)) ? { width, mask: [] } : undefined;
}

const image = z.object({ path: z.string(), mimeType: z.string() });
const withPicture = z.object({ screenshot: image.extend({ parts: z.array(image).optional() }) });

export const look = define({
  name: 'look',
  summary: "Give any target's screen, or search it or a part of it, and a screenshot if that is asked for.",
  ...GENERAL,
  ...READS_SCREEN,
  input: {
    target: targetChoice,
    ...NARROWING,
    within: z
      .union([z.string().min(1).max(200), selector])
      .optional()
      .describe('Only what is inside this element, on screen or not. A string is a nodeRef.'),
    screenshot: z.boolean().optional().describe('Of the screen, or on the web of the element that within names.'),
    fullPage: z.boolean().optional().describe('A screenshot of the whole page.'),
    provider: z.enum(PROVIDERS).optional().describe('On a phone: read the app with this one from now on.'),
  },
  policy: { reads: ['target.adb'] },
  handle: ({ target: given, within: part, find, offset, screenshot, fullPage, provider }, context) =>
    inTurn(context, async () => {
      const chosen = await chooseTarget(given, context);
      const isWeb = chosen.platform === 'web';
      const known = providersOf(chosen.platform);
      if (provider && !known.includes(provider))
        throw invalidArgument('provider', `${chosen.platform} has only ${known.join(', ')}.`);
      if (fullPage && !isWeb) throw invalidArgument('fullPage', 'a phone has only its screen.');
      const target = provider && !isWeb ? { ...chosen, provider } : chosen;
      const screen = handleOf(context, target, clientOf(context));
      const within = typeof part === 'string' ? referenceIn(part, 'within') : part;
      const query = { find, offset, within };
      const result = await lookAt(screen, { ...query, changes: isScreenQuery(query) }, context);
      if (context.current) context.current.target = target;
      if (!screenshot && !fullPage) return result;
      const area = isWeb ? { selector: within, fullPage } : { located: screenOf(target, result) };
      // The screen that was read, and the problems that it used up, are given even if there is no picture.
      return takePicture(screen, area, context).then(
        (picture) => ({ ...result, screenshot: picture }),
        (error) => ({ ...result, ...toFailure(error) }),
      );
    }),
  attachments: (data) => {
    const picture = withPicture.safeParse(data).data?.screenshot;
    return (picture ? (picture.parts ?? [picture]) : []).map(({ path, mimeType }) => ({
      type: 'image',
      mimeType,
      path,
    }));
  },
});
