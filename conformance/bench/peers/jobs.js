/** Times one job, from the user's call to the validated result. */
export { parsePartialJson } from 'ai';
export { careful } from './careful.js';

export async function perform(subject, kind, job) {
  const calls = [];
  const execute = (name, args) => {
    calls.push([name, args]);
    const step = job.steps.find((step) => step.name === name);
    return JSON.stringify(args) === JSON.stringify(step.arguments) ? step.result : { error: 'Not found.' };
  };
  const start = performance.now();
  const outcome = await subject[kind](job, execute).catch((error) => ({ error: String(error) }));
  return { ms: performance.now() - start, ...outcome, ...(job.steps && { calls }) };
}
