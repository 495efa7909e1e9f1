import { z } from 'zod';
import { invalidArgument, toFailure } from '../../../core/errors.ts';
import { PROVIDERS, providersOf } from '../../model/actions.ts';
import { isScreenQuery } from '../../model/provider.ts';
import { NARROWING, referenceIn, selector } from '../../model/selector-schema.ts';
import { handleOf } from '../../targets/targets.ts';
import { chooseTarget, targetChoice } from '../default-target.ts';
import { clientOf } from '../screen/address.ts';
import { READS_SCREEN } from '../screen/reads.ts';
import { imagesOf, takePicture } from './picture.ts';
import { define, GENERAL, inTurn, lookAt } from './shared.ts';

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
      // The screen that was read, and the problems that it used up, are given even if there is no picture.
      return takePicture(screen, result, context, { selector: within, fullPage }).then(
        (picture) => ({ ...result, screenshot: picture }),
        (error) => ({ ...result, ...toFailure(error) }),
      );
    }),
  attachments: imagesOf,
});
