import { TabsideError } from '../errors.ts';

/** The caller closes the bitmap. Python has already checked the size that the header declares. */
export async function decodeImage(blob: Blob): Promise<ImageBitmap> {
  try {
    return await createImageBitmap(blob);
  } catch (cause) {
    throw new TabsideError('INVALID_MEDIA', 'An image could not be decoded: the file is damaged.', { cause });
  }
}
