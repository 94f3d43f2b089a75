import * as tabside from 'tabside';

const stock = { apples: 120, pears: 37, plums: 8 };
const fruit = { enum: Object.keys(stock) };
const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
});

export const tools = {
  check_stock: tabside.defineTool({
    description: 'Look up how many of a fruit are in stock.',
    inputSchema: object({ fruit }),
    execute: ({ fruit }) => ({ fruit, in_stock: stock[fruit] }),
  }),
  place_order: tabside.defineTool({
    description: 'Order a quantity of a fruit.',
    inputSchema: object({ fruit, quantity: { type: 'integer' } }),
    needsApproval: true,
    execute({ fruit, quantity }) {
      if (quantity < 1 || quantity > stock[fruit]) {
        throw new Error(`Order from 1 to ${stock[fruit]}.`);
      }
      stock[fruit] -= quantity;
      return `Ordered ${quantity} ${fruit}.`;
    },
  }),
};
