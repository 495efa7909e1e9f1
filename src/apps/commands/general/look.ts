import { statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { invalidArgument, toFailure } from '../../../core/errors.ts';
import { isRecord } from '../../../core/json.ts';
import { PROVIDERS, providersOf } from '../../model/actions.ts';
import { isScreenQuery, type PictureRequest } from '../../model/provider.ts';
import { NARROWING, selector } from '../../model/selector-schema.ts';
import { DEVICE_READ_MS, type TargetHandle } from '../../targets/target-handle.ts';
import { handleOf } from '../../targets/targets.ts';
import { chooseTarget, targetChoice } from '../default-target.ts';
import { clientOf } from '../screen/address.ts';
import { READS_SCREEN } from '../screen/reads.ts';
import { type Context, define, GENERAL, inTurn, lookAt } from './shared.ts';

/** A model refuses a larger picture, and that fails its whole conversation. In base64 these bytes are under 5 MB. */
const LARGEST = { side: 8000, bytes: 3_700_000 };

/** Past this, a PNG is of photographs, which JPEG suits. */
const PNG_BYTES = 1_000_000;

async function takePicture(
  screen: TargetHandle,
  area: Pick<PictureRequest, 'fullPage' | 'selector'>,
  context: Context,
) {
  const { artifacts, current, deadline } = context;
  const name = join(artifacts.open(), `screenshot-${crypto.randomUUID().slice(0, 8)}`);
  const take = async (format: PictureRequest['format']) => {
    const path = `${name}.${format}`;
    const taken = await screen.screenshot({ path, format, ...area }, deadline.within(DEVICE_READ_MS));
    const bytes = statSync(path).size;
    artifacts.grew(bytes);
    return { path, mimeType: `image/${format}`, bytes, ...taken };
  };
  const png = await take('png');
  const picture = png.bytes > PNG_BYTES && screen.target.platform === 'web' ? await take('jpeg') : png;
  current?.intentOn(screen.target)?.keepPicture(picture.path);
  const isTooLarge = picture.bytes > LARGEST.bytes || Math.max(picture.width, picture.height) > LARGEST.side;
  return { ...picture, tooLargeToShow: isTooLarge || undefined };
}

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
      const within = typeof part === 'string' ? { nodeRef: part } : part;
      const query = { find, offset, within };
      const result = await lookAt(screen, { ...query, changes: isScreenQuery(query) }, context);
      if (context.current) context.current.target = target;
      if (!screenshot && !fullPage) return result;
      const area = isWeb && within ? { selector: within } : { fullPage };
      // The screen that was read, and the problems that it used up, are given even if there is no picture.
      return takePicture(screen, area, context).then(
        (picture) => ({ ...result, screenshot: picture }),
        (error) => ({ ...result, ...toFailure(error) }),
      );
    }),
  attachments: (data) => {
    const { path, mimeType, tooLargeToShow } =
      'screenshot' in data && isRecord(data.screenshot) ? data.screenshot : ({} as Record<string, unknown>);
    return path && !tooLargeToShow ? [{ type: 'image', mimeType: String(mimeType), path: String(path) }] : [];
  },
});
