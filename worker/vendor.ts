/**
 * The engines' own files are never bundled with a bridge. They are fetched, when first used, from a
 * folder laid out as an npm CDN is: `dist/vendor/` unless the application names another.
 */
import { devDependencies } from '../package.json';

/** The URL of a file in a pinned package. The build copies the files that worker/vendor/*.json list. */
export function vendorFile(vendorUrl: string, name: keyof typeof devDependencies, path: string): string {
  return `${vendorUrl}${name}@${devDependencies[name]}/${path}`;
}
