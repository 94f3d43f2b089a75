/** The Transformers.js engine, with the size of each read added to every finish as `reads`. */
import { serveBridge } from '../../worker/serve-bridge.ts';
import { TransformersBridge } from '../../worker/transformers/bridge.ts';
import { Sequence } from '../../worker/transformers/sequence.ts';

let reads: { length: number; guessed: number }[] = [];
const { read } = Sequence.prototype;
Sequence.prototype.read = function (tokens, guess, signal) {
  reads.push({ length: tokens.length, guessed: guess.length });
  return read.call(this, tokens, guess, signal);
};

const bridge = new TransformersBridge();
const stream = bridge.stream.bind(bridge);
bridge.stream = async (request, context) => {
  reads = [];
  return { ...(await stream(request, context)), reads };
};
serveBridge(bridge);
