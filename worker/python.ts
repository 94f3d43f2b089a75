/** The entry point of the worker that runs the Python core. */
import type { Frame } from './protocol.ts';
import { announceLife } from './spawn.ts';
import { startPython } from './start-python.ts';

const early: Frame[] = [];
let receive = (...frame: Frame): unknown => early.push(frame);

addEventListener('message', ({ data }: MessageEvent<Frame>) => receive(...data));
// A fatal error within an asyncio task, such as a stack overflow, shows only as this. Python cannot go on after it.
addEventListener('unhandledrejection', ({ reason }) => reportError(reason));
announceLife();

// An uncaught error reaches the page, which ends this worker and rejects every waiting call.
startPython(new URL('.', import.meta.url))
  .then((pyodide) => {
    Object.assign((pyodide as unknown as { _api: object })._api, { on_fatal: reportError });
    receive = pyodide.pyimport('tabside._browser').serve_page((...frame: Frame) => postMessage(frame));
    postMessage('ready');
    for (const frame of early.splice(0)) receive(...frame);
  })
  .catch(reportError);
