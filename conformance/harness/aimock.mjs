/** Starts aimock on loopback, prints its URL, and ends when its input closes. */
import { LLMock } from '@copilotkit/aimock';

const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 6 });
await mock.start();
console.log(mock.url);
process.stdin.on('end', () => process.exit()).resume();
