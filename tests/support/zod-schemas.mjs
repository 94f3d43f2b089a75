// Prints what Zod emits, in both dialects, as [schema, valid values, values that a grammar must refuse].
import { z } from 'zod';

const Tree = z.object({
  name: z.string(),
  get kids() {
    return z.array(Tree).max(2).optional();
  },
});
const pet = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('cat'), lives: z.int().min(1).max(9) }),
  z.object({ kind: z.literal('dög') }),
]);

const cases = [
  [Tree, [{ name: 'a "b"\n😀', kids: [{ name: '' }] }], [{ kids: [] }, { name: '', more: 1 }]],
  [pet, [{ kind: 'cat', lives: 9 }, { kind: 'dög' }], [{ kind: 'cat', lives: 0 }]],
  [z.object({}), [{}], [{ a: 1 }]],
  [
    z.object({ 'a"\\': z.null().optional(), 名前: z.boolean().optional() }),
    [{}, { 名前: true }, { 'a"\\': null }],
    [[]],
  ],
  [z.int(), [0, 2 ** 53 - 1, 1 - 2 ** 53], [2 ** 53, 1.5]],
  [z.number().min(0).max(1), [0, 0.25, 1, 1e-7], [1.5, -1]],
  [z.number().positive(), [0.5, 120, 1e30], [0, -1]],
  [z.tuple([z.string(), z.boolean()]), [['', true]], [[''], ['', true, true]]],
  [z.tuple([z.null()], z.int()), [[null], [null, 1, 2]], [[]]],
  [z.record(z.string().regex(/^x/), z.int()), [{}, { x1: 1, x2: 2 }], [{ y: 1 }]],
  [z.record(z.enum(['a', 'b']), z.boolean()), [{ a: true, b: false }], [{ a: true }]],
  [z.json(), [{ a: [1.5, null, {}] }], []],
  [z.string().min(2).max(4).nullable(), ['é"', 'abcd', null], ['a', 'abcde']],
  [z.string().max(5000), ['a'.repeat(300)], [1]],
  [z.string().regex(/^[a-zé-ü]{2}\d?$/), ['éa', 'aü1'], ['Éa', 'a']],
  [z.string().regex(/^\p{L}+$/u), ['Ωmega'], ['a1']],
  [z.string().startsWith('a').endsWith('"'), ['a\\é"'], ['a']],
  [z.email(), ['a.b@c.org'], ['a@b']],
  [z.uuid(), ['123e4567-e89b-42d3-a456-426614174000'], ['123']],
  [z.url(), ['https://example.org/a?b=é'], ['no scheme']],
  [z.iso.datetime(), ['2024-02-29T10:00:00Z'], ['2023-02-29T10:00:00Z']],
  [z.iso.duration(), ['P1DT2H'], ['1D']],
  [z.emoji(), ['😀'], ['a']],
];

const emitted = ['draft-7', 'draft-2020-12'].flatMap((target) =>
  cases.map(([schema, valid, refused]) => [z.toJSONSchema(schema, { target }), valid, refused]),
);
console.log(JSON.stringify(emitted));
