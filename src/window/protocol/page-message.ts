import { z } from 'zod';

const block = z.int();
const count = z.int().min(0);
const mouseEvent = z.object({
  type: z.enum(['mousePressed', 'mouseReleased', 'mouseMoved', 'mouseWheel']),
  ...{ x: z.number(), y: z.number(), modifiers: count, buttons: count, clickCount: count },
  button: z.enum(['none', 'left', 'middle', 'right']),
  ...{ deltaX: z.number().optional(), deltaY: z.number().optional() },
});
const keyEvent = z.object({
  type: z.enum(['keyDown', 'rawKeyDown', 'keyUp']),
  ...{ key: z.string(), code: z.string(), windowsVirtualKeyCode: count, modifiers: count },
  ...{ text: z.string().optional(), commands: z.array(z.string()).optional() },
});

/** What the page tells the runtime. The page imports only the types, so its bundle has no Zod. */
export const pageMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'focused', 'touched']) }),
  // `cross` marks a block's own close button.
  z.object({ type: z.literal('action'), action: z.string(), block: block.optional(), cross: z.boolean().optional() }),
  z.object({ type: z.literal('keys'), block, data: z.string(), binary: z.boolean().optional() }),
  z.object({ type: z.literal('size'), block, cols: z.int().min(2).max(1000), rows: z.int().min(1).max(500) }),
  z.object({ type: z.literal('viewport'), block, width: z.int().min(1), height: z.int().min(1), scale: z.number() }),
  z.object({
    type: z.literal('relay'),
    block,
    input: z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('mouse'), event: mouseEvent }),
      z.object({ kind: z.literal('key'), event: keyEvent }),
      z.object({ kind: z.literal('text'), text: z.string() }),
      z.object({ kind: z.literal('copy') }),
    ]),
  }),
  z.object({ type: z.literal('edit'), block, revision: count, changes: z.array(z.tuple([count, count, z.string()])) }),
  // The files are left in `tiller.dropped`, because only the browser knows their paths.
  z.object({ type: z.literal('drop'), block, count }),
  z.object({ type: z.literal('image'), block, extension: z.enum(['png', 'jpeg', 'gif', 'webp']), data: z.string() }),
]);

export type PageMessage = z.infer<typeof pageMessageSchema>;
export type PageInput = Extract<PageMessage, { type: 'relay' }>['input'];
