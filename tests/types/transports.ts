/** Compiled, never run: what applications have must fit the transports' types with no cast. */
import type { BaseEvent, RunAgentInput } from '@ag-ui/core';
import type { MLCEngine, MLCEngineInterface, WebWorkerMLCEngine } from '@mlc-ai/web-llm';
import {
  experimental_chrome,
  experimental_webllm,
  experimental_webllm_tools,
  loadLanguageModel,
} from '../../js/index.ts';

declare const direct: MLCEngine;
declare const inWorker: WebWorkerMLCEngine;
declare const either: MLCEngineInterface;
declare const input: RunAgentInput;
declare const remote: {
  name: string;
  send(request: { input: RunAgentInput; signal: AbortSignal }): Promise<{ events: AsyncIterable<BaseEvent> }>;
};

experimental_webllm({ engine: direct });
experimental_webllm({ engine: inWorker, media: { images: {}, resolve: () => ({ blob: new Blob() }) } });
experimental_webllm_tools({ engine: either, toolPhase: () => ({ type: 'finalize' }) });
await experimental_chrome().send({ input, signal: AbortSignal.abort() });
experimental_chrome() satisfies typeof remote;
await loadLanguageModel(remote);
await loadLanguageModel(() => remote);

// @ts-expect-error An engine must be awaited first.
experimental_webllm({ engine: Promise.resolve(direct) });
// @ts-expect-error The application must select the phases.
experimental_webllm_tools({ engine: direct });
