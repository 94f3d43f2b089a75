/** Transformers.js with its structured output package, and a cache that keeps any prefix shared with the last call. */
import './onnx-env.js';
import { AutoModelForCausalLM, AutoTokenizer, DynamicCache } from '@huggingface/transformers';
import { StructuredOutputProcessor } from '@huggingface/transformers-structured-output';

const COMPACT = { 'x-guidance': { whitespace_flexible: false } };
let tokenizer;
let model;
let last = { ids: [] };

function reuse(ids) {
  const most = Math.min(ids.length - 1, last.ids.length);
  let length = 0;
  while (length < most && ids[length] === last.ids[length]) length++;
  if (!length) return [0];
  if (length === last.ids.length) return [length, last.cache];
  const cut = Object.entries(last.cache).map(([name, tensor]) => [name, tensor.slice(null, null, [0, length], null)]);
  return [length, new DynamicCache(Object.fromEntries(cut))];
}

const verbs = {
  async load({ id, dtype }) {
    [tokenizer, model] = await Promise.all([
      AutoTokenizer.from_pretrained(id),
      AutoModelForCausalLM.from_pretrained(id, { device: 'wasm', ...(dtype && { dtype }) }),
    ]);
  },

  async say({ messages, schema, maxTokens }) {
    const inputs = tokenizer.apply_chat_template(messages, { add_generation_prompt: true, return_dict: true });
    const [prompt] = inputs.input_ids.tolist();
    const [cached, cache] = reuse(prompt);
    last = { ids: [] };
    const format = schema && { type: 'json_schema', json_schema: { ...schema, ...COMPACT } };
    const { sequences, past_key_values } = await model.generate({
      ...inputs,
      ...(cache && { past_key_values: cache }),
      ...(format && { logits_processor: new StructuredOutputProcessor(tokenizer, format) }),
      do_sample: false,
      max_new_tokens: maxTokens,
      return_dict_in_generate: true,
    });
    const [ids] = sequences.tolist();
    last = { ids: ids.slice(0, past_key_values.get_seq_length()), cache: past_key_values };
    const value = tokenizer.decode(ids.slice(prompt.length), { skip_special_tokens: true });
    return { value, fed: prompt.length - cached, cached, generated: ids.length - prompt.length };
  },
};

self.onmessage = ({ data: [verb, given] }) =>
  verbs[verb](given).then(
    (value) => postMessage({ value }),
    (error) => postMessage({ error: String(error) }),
  );
