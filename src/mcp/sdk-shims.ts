/**
 * The build puts this in place of the MCP library's platform module, whose schema validator takes a quarter of the
 * server's start-up to load. The library needs it only to check a form's answer, which `approval-form.ts` reads itself.
 */
export { default as process } from 'node:process';

export class DefaultJsonSchemaValidator {
  getValidator(): never {
    throw new Error('This build has no JSON Schema validator.');
  }
}
