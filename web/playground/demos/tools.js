import * as tabside from 'tabside';

const stock = { apples: 120, pears: 37, plums: 8 };
const fruit = { enum: Object.keys(stock) };
const quantity = { type: 'integer' };
const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
});

export const tools = {
  check_stock: tabside.defineTool({
    description: 'Look up the stock of a fruit.',
    inputSchema: object({ fruit }),
    execute: ({ fruit }) => ({
      fruit,
      in_stock: stock[fruit],
    }),
  }),
  place_order: tabside.defineTool({
    description: 'Order a quantity of a fruit.',
    inputSchema: object({ fruit, quantity }),
    needsApproval: true,
    execute({ fruit, quantity }) {
      if (quantity < 1 || quantity > stock[fruit]) {
        throw new Error(`Order 1 to ${stock[fruit]}.`);
      }
      stock[fruit] -= quantity;
      return `Ordered ${quantity} ${fruit}.`;
    },
  }),
};
