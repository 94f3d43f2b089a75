/** Transports as Hashbrown defines them. AG-UI's types are matched by shape, so nothing has to be installed. */
import type { CreateSession, NativeOptions, NativePrompt } from '../../worker/chrome/api.ts';
import type { WebLlmEngine } from '../../worker/webllm/types.ts';
import type { MediaOptions } from '../media.ts';
import type { GenerateOptions, Phase, PhaseContext, Sampling } from '../types.ts';

export type { NativePrompt, WebLlmEngine };

/** AG-UI's `RunAgentInput`. A response schema goes in `forwardedProps.hashbrown.responseSchema`. */
export interface RunInput {
  threadId: string;
  runId: string;
  messages: readonly {
    id: string;
    role: string;
    content?: unknown;
    toolCalls?: unknown;
    toolCallId?: string;
    error?: string | undefined;
  }[];
  tools?: readonly { name: string; description: string; parameters?: unknown }[] | undefined;
  context?: readonly { description: string; value: string }[] | undefined;
  state?: unknown;
  forwardedProps?: unknown;
}

export interface TransportRequest {
  input: RunInput;
  signal?: AbortSignal | undefined;
  attempt?: number;
  maxAttempts?: number;
  requestId?: string;
}

/** An AG-UI event. */
export interface TransportEvent {
  type: string;
  [field: string]: unknown;
}

export interface TransportResponse<Event = TransportEvent> {
  /** Opens with `RUN_STARTED` and closes with `RUN_FINISHED`. A failure is thrown. */
  events: AsyncIterable<Event>;
  /** Stops the run and frees what it holds. Call it for a response that is not read to its end. */
  dispose?(): void | Promise<void>;
}

export interface Transport {
  name: string;
  send(request: TransportRequest): Promise<TransportResponse>;
}

/** One of tabside's. Its events take whichever AG-UI type the caller has, so it fits where Hashbrown's do. */
export interface LocalTransport {
  name: string;
  send<Event extends { type: string } = TransportEvent>(
    request: TransportRequest,
  ): Promise<Required<TransportResponse<Event>>>;
}

export type Availability = 'available' | 'downloadable' | 'downloading' | 'unavailable' | 'unknown';

interface ChromeSessionOptions {
  outputLanguage?: 'en' | 'es' | 'ja' | 'de' | 'fr';
  /** Stands in for `LanguageModel.create`. */
  createSession?: CreateSession;
  events?: {
    /** Consent to a download. Return false, or throw, to refuse. */
    downloadRequired?(status: 'downloadable' | 'downloading'): unknown;
    downloadProgress?(percent: number): void;
    availability?(status: Availability): void;
    sessionState?(state: 'created' | 'destroyed' | 'error'): void;
  };
}

export interface ChromeOptions extends ChromeSessionOptions {
  media?: MediaOptions;
  transformRequest?(request: TransportRequest): NativePrompt | Promise<NativePrompt>;
}

export interface ChromeToolsOptions extends ChromeSessionOptions {
  schemaFinalization?: 'after-tool-planning';
  timeoutMs?: number;
  toolPhase?(context: PhaseContext): Phase;
}

export interface WebLlmOptions {
  engine: WebLlmEngine;
  media?: Omit<MediaOptions, 'audio' | 'inputLanguages'>;
}

export interface WebLlmToolsOptions {
  engine: WebLlmEngine;
  toolPhase(context: PhaseContext): Phase;
}

export interface ModelTransportOptions
  extends Sampling,
    Pick<GenerateOptions, 'maxTokensPerRound' | 'reasoning' | 'stopStrings' | 'toolPhase' | 'media'> {}

export interface ChromeToolsCapabilities {
  runtime: { userAgent: string; secureContext: boolean };
  nativeInterface: { languageModel: boolean; constructors: boolean; toolsDictionary: boolean };
  model: { availability: Availability };
  options: Pick<NativeOptions, 'tools' | 'expectedInputs' | 'expectedOutputs'>;
  adapter: {
    supported: boolean;
    reason: 'PROMPT_API_MISSING' | 'FEATURE_UNSUPPORTED' | 'MODEL_UNAVAILABLE' | null;
    structuredOutput: boolean;
    schemaFinalization: 'after-tool-planning' | null;
    ui: boolean;
    media: false;
  };
  /** No probe shows how well a model answers. */
  inference: 'unknown';
}
