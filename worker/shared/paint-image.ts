import { decodeImage } from './decode-image.ts';

/** What is transparent becomes white, as on a page, rather than whatever colour hides there. */
export async function paintImage(blob: Blob): Promise<OffscreenCanvasRenderingContext2D> {
  const bitmap = await decodeImage(blob);
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
  const surface = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
  surface.fillStyle = 'white';
  surface.fillRect(0, 0, canvas.width, canvas.height);
  surface.drawImage(bitmap, 0, 0);
  bitmap.close();
  return surface;
}
