/** tabside on its public API, with its default settings. */
import { exposeComponent, loadLanguageModel } from '/dist/tabside.js';

export async function open({ url, engine, dtype, threads, contextSize }) {
  const model = await loadLanguageModel(url, { engine, ...(dtype && { dtype }), numThreads: threads, contextSize });

  async function generate({ messages, maxTokens }, options, read) {
    const result = await model
      .generate(messages, { temperature: 0, maxTokensPerRound: maxTokens, ...options })
      .result();
    const { inputTokens: input, cachedInputTokens: cached, outputTokens: generated } = result.usage;
    const value = read(result);
    const error = value === undefined ? `No result: ${result.stopReason}` : undefined;
    return { value, error, fed: input - cached, cached, generated };
  }
  const declare = (tools, execute) =>
    Object.fromEntries(
      tools.map(({ name, ...tool }) => [name, { ...tool, ...(execute && { execute: execute(name) }) }]),
    );

  return {
    prepare: ({ messages }) => model.prepare(messages),
    say: (job) => generate(job, {}, ({ text }) => text),
    extract: (job) => generate(job, { structuredOutput: { schema: job.schema } }, ({ output }) => output),
    call: (job) =>
      generate(job, { tools: declare(job.tools), toolChoice: 'required' }, ({ toolCalls }) => toolCalls[0]),
    workflow(job, execute) {
      const options = { tools: declare(job.tools, (name) => (args) => execute(name, args)), maxRounds: job.maxRounds };
      if (job.components) options.components = job.components.map((component) => exposeComponent(null, component));
      else options.structuredOutput = { schema: job.schema };
      if (job.phases) {
        options.toolPhase = ({ completedCalls }) => {
          const tool = job.tools[completedCalls.length];
          return tool ? { type: 'tool', name: tool.name } : { type: 'finalize' };
        };
      }
      return generate(job, options, ({ output }) => output);
    },
  };
}
