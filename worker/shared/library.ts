/** An engine's own files, from the folder that `vendorFile` names. */
import { TabsideError } from '../errors.ts';

export function importLibrary<Library>(url: string): Promise<Library> {
  return import(url).catch(notLoaded(url));
}

export function notLoaded(url: string): (cause: unknown) => never {
  return (cause) => {
    throw new TabsideError('DOWNLOAD_FAILED', `${url} could not be loaded.`, { cause, details: { url } });
  };
}
