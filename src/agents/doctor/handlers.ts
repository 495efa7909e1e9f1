import { z } from 'zod';
import { isRecord, type JsonObject } from '../../core/json.ts';

const handlerFields = z.object({
  command: z.string(),
  name: z.string().optional(),
  timeout: z.number().optional(),
  async: z.boolean().optional(),
  statusMessage: z.string().optional(),
});

const groupFields = z.object({ matcher: z.string().optional(), hooks: z.array(z.unknown()) });

export interface Handler extends z.infer<typeof handlerFields> {
  event: string;
  matcher: string | undefined;
  /** The number of its group in the event, and its own in the group. */
  place: [number, number];
}

/** Every command hook of a settings file, whoever wrote it. */
export function handlersIn({ hooks }: JsonObject): Handler[] {
  return Object.entries(isRecord(hooks) ? hooks : {}).flatMap(([event, groups]) =>
    (Array.isArray(groups) ? groups : []).flatMap((each, groupAt) => {
      const group = groupFields.safeParse(each).data;
      return (group?.hooks ?? []).flatMap((handler, at): Handler[] => {
        const fields = handlerFields.safeParse(handler).data;
        return fields ? [{ ...fields, event, matcher: group?.matcher, place: [groupAt, at] }] : [];
      });
    }),
  );
}
