/** Starts Pyodide from dist/pyodide/. Its loader is bundled here, so all four files are fetched at once. */
import { type Lockfile, loadPyodide, type PyodideAPI } from 'pyodide';
import { info } from 'pyodide/pyodide-lock.json';

async function fetched(url: string, pending: Response | PromiseLike<Response> = fetch(url)): Promise<Response> {
  const response = await pending;
  if (!response.ok) throw new Error(`${url} answered with status ${response.status}`);
  return response;
}

/** `baseUrl` is the folder that holds worker.js. Call this once, in a worker that runs nothing else. */
export function startPython(baseUrl: string | URL): Promise<PyodideAPI> {
  const indexURL = new URL('pyodide/', baseUrl).href;
  return new Promise((resolve, reject) => {
    // When this call fails, Pyodide only logs it and waits for ever. Plain file servers also mislabel WebAssembly.
    const { instantiateStreaming } = WebAssembly;
    WebAssembly.instantiateStreaming = (source, imports) => {
      const instance = fetched(`${indexURL}pyodide.asm.wasm`, source).then(async (response) =>
        response.headers.get('content-type') === 'application/wasm'
          ? instantiateStreaming(response, imports)
          : WebAssembly.instantiate(await response.arrayBuffer(), imports),
      );
      instance.catch(reject);
      return instance;
    };
    // Pyodide takes its library only as an address, and would inflate each module in WebAssembly.
    const stdLibURL = `${indexURL}library.bin`;
    const library = fetched(stdLibURL).then(({ body }) => body?.pipeThrough(new DecompressionStream('gzip')));
    library.catch(reject);
    const plainFetch = fetch;
    globalThis.fetch = async (url, init) =>
      String(url) === stdLibURL ? new Response(await library) : plainFetch(url, init);
    const rpds = fetched(`${indexURL}rpds.wasm`).then((response) => response.arrayBuffer());
    rpds.catch(reject);
    loadPyodide({
      indexURL,
      stdLibURL,
      lockFileContents: { info, packages: {} } as Lockfile,
      fsInit: async (files, { sitePackages }) => files.writeFile(`${sitePackages}/rpds.so`, new Uint8Array(await rpds)),
    }).then(resolve, (error) =>
      // The interpreter exits when it cannot read its library.
      reject(error.name === 'ExitStatus' ? new Error(`${stdLibURL} is missing or damaged`) : error),
    );
  });
}
