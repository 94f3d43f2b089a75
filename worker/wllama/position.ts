/**
 * A place in a grammar: what it forces next, and the grammar for what is left.
 *
 * llama.cpp starts every request at the start of its grammar. To append forced text we restart the
 * request with a longer prompt, so the new request needs the rest as a grammar of its own.
 */
import { toTokenBoundary } from '../shared/forced.ts';
import { type Grammar, type Node, parseGrammar, repeat, START } from './gbnf.ts';

/** A grammar may force text without end. */
const MAX_FORCED = 4096;
const MAX_STACKS = 100_000;
const ASCII = Array.from({ length: 128 }, (_, code) => code);

/** What is left to match. Equal stacks are one object, so a Set drops duplicates. The bottom has no node. */
class Stack {
  readonly node: Node | undefined;
  readonly below: Stack;
  readonly #above = new Map<string, Stack>();

  constructor(node?: Node, below?: Stack) {
    this.node = node;
    this.below = below ?? this;
  }

  push(node: Node): Stack {
    const stack = this.#above.get(node.text) ?? new Stack(node, this);
    this.#above.set(node.text, stack);
    return stack;
  }
}

export class Position {
  readonly #grammar: Grammar;
  readonly #stacks: Stack[];

  static start(gbnf: string): Position {
    return new Position(parseGrammar(gbnf), [new Stack().push({ kind: 'rule', text: START })]);
  }

  private constructor(grammar: Grammar, stacks: Stack[]) {
    this.#grammar = grammar;
    this.#stacks = stacks;
  }

  /** Undefined if the grammar does not allow `text` here. */
  after(text: string): Position | undefined {
    let position: Position = this;
    for (const character of text) position = position.#step(position.#heads(), character.codePointAt(0) as number);
    return position.#stacks.length ? position : undefined;
  }

  /** The text that leaves no choice, as far as a token would naturally end. `complete`: nothing may follow it. */
  forced(): { text: string; complete: boolean } {
    let text = '';
    for (let position: Position = this; ; ) {
      const heads = position.#heads();
      const [code, ...others] = new Set(heads.map(({ node }) => (node ? onlyCode(node) : 'end')));
      if (code === 'end' && !others.length) return { text, complete: true };
      if (typeof code !== 'number' || others.length || text.length >= MAX_FORCED) {
        return { text: text && toTokenBoundary(text, firstBytes(heads)), complete: false };
      }
      text += String.fromCodePoint(code);
      position = position.#step(heads, code);
    }
  }

  /** GBNF for the texts that may follow. */
  rest(): string {
    const options = this.#stacks.map((top) => {
      const texts = [];
      for (let stack = top; stack.node; stack = stack.below) texts.push(stack.node.text);
      return texts.join(' ') || '""';
    });
    return `root ::= ${options.join(' | ')}\n${this.#grammar.source}`;
  }

  #step(heads: Stack[], code: number): Position {
    const moved = heads.filter(({ node }) => matches(node, code)).map(({ below }) => below);
    return new Position(this.#grammar, [...new Set(moved)]);
  }

  /** The stacks, unfolded until each starts with a character or is empty. */
  #heads(): Stack[] {
    const heads = [];
    // Iterating a Set visits what is added meanwhile.
    const pending = new Set(this.#stacks);
    for (const stack of pending) {
      const { node, below } = stack;
      if (!node || node.kind === 'character') heads.push(stack);
      else if (node.kind === 'rule') pending.add(below.push(this.#rule(node.text)));
      else if (node.kind === 'choice') {
        for (const option of node.options) pending.add(option.reduceRight((rest, each) => rest.push(each), below));
      } else {
        if (node.min === 0) pending.add(below);
        const again = node.max > 1 ? below.push(repeat(node.item, Math.max(0, node.min - 1), node.max - 1)) : below;
        if (node.max > 0) pending.add(again.push(node.item));
      }
      if (pending.size > MAX_STACKS) throw new RangeError('The grammar is left-recursive or too ambiguous.');
    }
    return heads;
  }

  #rule(name: string): Node {
    const rule = this.#grammar.rules.get(name);
    if (!rule) throw new SyntaxError(`The grammar has no rule named ${name}.`);
    return rule;
  }
}

function matches(node: Node | undefined, code: number): boolean {
  return (
    node?.kind === 'character' && node.ranges.some(([first, last]) => first <= code && code <= last) !== node.negated
  );
}

function onlyCode(node: Node): number | undefined {
  if (node.kind !== 'character' || node.negated || node.ranges.length !== 1) return undefined;
  const [first, last] = node.ranges[0] as [number, number];
  return first === last ? first : undefined;
}

/** The ASCII that may come next, and one lead byte standing for anything beyond it. */
function firstBytes(heads: Stack[]): string {
  const ascii = ASCII.filter((code) => heads.some(({ node }) => matches(node, code)));
  const beyond = heads.some(
    ({ node }) => node?.kind === 'character' && (node.negated || node.ranges.some(([, last]) => last > 127)),
  );
  return String.fromCharCode(...ascii) + (beyond ? '\xc3' : '');
}
