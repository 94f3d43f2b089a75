// Appended to WebLLM's own bundle, so that it runs with no GPU and no weights. It names private parts
// of the pinned version. Loading, validation, templates, the tokenizer, grammar acceptance, stop
// rules, locks, cache reuse and the worker protocol stay real. Only the forward pass and sampling
// are replaced: the words come from `scriptWebLlm()` in webllm-script.js, on whichever thread that is.
{
  const metadata = JSON.stringify({ params: [], prefill_chunk_size: 1 << 16 });
  const inert = new Proxy(() => {}, {
    get(_, name) {
      if (name === 'getFunction') return (key) => (key === '_metadata' ? () => metadata : inert);
      if (name === 'detachFromCurrentScope') return (value) => value;
      return name === 'then' ? undefined : inert;
    },
    apply: () => inert,
  });
  const device = { features: new Set(), limits: {}, lost: new Promise(() => {}) };
  libExports$2 = {
    ...libExports$2,
    instantiate: async () => inert,
    detectGPUDevice: async () => ({ device, adapterInfo: { description: 'scripted' } }),
  };

  const channel = new BroadcastChannel('scripted-webllm');
  const ask = (question) =>
    new Promise((resolve) => {
      channel.onmessage = ({ data }) => resolve(data);
      channel.postMessage(question);
    });

  Object.assign(LLMChatPipeline.prototype, {
    computeImageEmbedSize: () => 1,

    async embedAndForward(inputs, length) {
      if (this.filledKVCacheLength === 0) this.seen = [];
      const image = this.tokenizer.encode('<image>');
      this.seen.push(...inputs.flatMap((input) => [...(Array.isArray(input) ? input : image)]));
      this.filledKVCacheLength += length;
      this.lastLength = length;
      return inert;
    },

    async sampleFromRawLogits(_, config) {
      let prompt;
      if (this.curRoundPrefillTotalTokens === 0) {
        this.queued = [];
        const text = this.tokenizer.decode(new Int32Array(this.seen));
        prompt = { text, cached: this.filledKVCacheLength - this.lastLength, config };
      }
      if (!this.queued.length) {
        const { text, error } = await ask({ prompt });
        if (error) throw Object.assign(new Error(error.message), { name: error.name });
        this.queued = text === undefined ? [this.stopTokens[0]] : [...this.tokenizer.encode(text)];
      }
      return this.queued.shift();
    },
  });
}
