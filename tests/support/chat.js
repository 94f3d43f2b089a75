/** Resolves with the first truthy value of `test`, which is tried after each turn of the event loop. */
export async function until(test) {
  for (;;) {
    const value = test();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

export const call = (name, args = {}) => ({ toolCalls: [{ name, arguments: args }] });
export const node = (name, props = {}, children = undefined) => ({ [name]: { props, children } });
export const ui = (...nodes) => JSON.stringify({ ui: nodes });
export const outline = (chat) => chat.state.messages.map(({ role, status, content }) => [role, status, content]);
