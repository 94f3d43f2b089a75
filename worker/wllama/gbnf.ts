/** Parses GBNF, so that position.ts can walk it. */

/**
 * `text` is the node as GBNF, and identifies it: no node has the text of one inside it. It adds no
 * brackets to the source's, since llama.cpp counts them towards its limit on repetition.
 */
export type Node = { text: string } & (
  | { kind: 'character'; ranges: [number, number][]; negated: boolean }
  | { kind: 'rule' }
  | { kind: 'choice'; options: Node[][] }
  | { kind: 'repeat'; item: Node; min: number; max: number }
);

export interface Grammar {
  rules: Map<string, Node>;
  /** The source with `root` renamed to `START`, which leaves that name free for another rule. */
  source: string;
}

export const START = 'tabside-root';
const TOKEN = /"(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\]|#.*|::=|[\w-]+|\{[^}]*\}|\S/gu;
const CHARACTER = /\\x\w{2}|\\u\w{4}|\\U\w{8}|\\.|./gsu;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const REPEATS: Record<string, string> = { '*': '{0,}', '+': '{1,}', '?': '{0,1}' };

export function parseGrammar(gbnf: string): Grammar {
  const source = gbnf.replace(TOKEN, (token) => (token === 'root' ? START : token));
  const tokens = (source.match(TOKEN) ?? []).filter((token) => !token.startsWith('#'));
  let at = 0;

  function choice(): Node {
    const options = [sequence()];
    while (tokens[at] === '|') {
      at++;
      options.push(sequence());
    }
    return group(options);
  }

  function sequence(): Node[] {
    const nodes: Node[] = [];
    for (
      let token = tokens[at];
      token && token !== '|' && token !== ')' && tokens[at + 1] !== '::=';
      token = tokens[at]
    ) {
      at++;
      const bounds = /^\{\s*(\d+)\s*(,?)\s*(\d*)\s*\}$/.exec(REPEATS[token] ?? token);
      const item = bounds && nodes.pop();
      if (!item) nodes.push(atom(token));
      else
        nodes.push(
          repeat(item, Number(bounds[1]), Number(bounds[3] || (bounds[2] ? Number.POSITIVE_INFINITY : bounds[1]))),
        );
    }
    return nodes;
  }

  function atom(token: string): Node {
    if (token === '(') {
      const inner = choice();
      at++;
      return inner;
    }
    if (token === '.') return { kind: 'character', text: token, ranges: [], negated: true };
    if (token.startsWith('"')) {
      const characters = (token.slice(1, -1).match(CHARACTER) ?? []).map(literal);
      return characters.length === 1 ? (characters[0] as Node) : { kind: 'choice', options: [characters], text: token };
    }
    if (token.startsWith('[')) return characterClass(token);
    if (/^[\w-]+$/.test(token)) return { kind: 'rule', text: token };
    throw new SyntaxError(`Unexpected ${token} in a grammar.`);
  }

  const rules = new Map<string, Node>();
  while (at < tokens.length) {
    const name = tokens[at] as string;
    at += 2;
    rules.set(name, choice());
  }
  return { rules, source };
}

export function repeat(item: Node, min: number, max: number): Node {
  return { kind: 'repeat', item, min, max, text: `${item.text}{${min},${Number.isFinite(max) ? max : ''}}` };
}

function group(options: Node[][]): Node {
  const texts = options.map((nodes) => nodes.map((node) => node.text).join(' ') || '""');
  return { kind: 'choice', options, text: `(${texts.join(' | ')})` };
}

function literal(character: string): Node {
  const code = codeOf(character);
  return { kind: 'character', text: `"${character}"`, ranges: [[code, code]], negated: false };
}

function characterClass(text: string): Node {
  const negated = text[1] === '^';
  const characters: string[] = text.slice(negated ? 2 : 1, -1).match(CHARACTER) ?? [];
  const ranges: [number, number][] = [];
  for (let at = 0; at < characters.length; at++) {
    const first = codeOf(characters[at] as string);
    if (characters[at + 1] === '-' && at + 2 < characters.length) at += 2;
    ranges.push([first, codeOf(characters[at] as string)]);
  }
  return { kind: 'character', text, ranges, negated };
}

function codeOf(character: string): number {
  if (/^\\[xuU]./.test(character)) return Number.parseInt(character.slice(2), 16);
  const plain = character.startsWith('\\') ? (ESCAPES[character.slice(1)] ?? character.slice(1)) : character;
  return plain.codePointAt(0) as number;
}
