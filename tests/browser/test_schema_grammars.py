"""Grammars against the real XGrammar, over a vocabulary of single characters."""

import itertools
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabside._schema import compile_schema, parse_json
from tabside._schema.gbnf import text_without
from tests.support.schema_cases import emitted_cases

LIBRARY = Path(__file__).parents[2] / "node_modules/@mlc-ai/web-xgrammar/lib/index.js"

TRY = """
const { Grammar, GrammarCompiler, GrammarMatcher, Testings, TokenizerInfo } = xgrammar;
const ascii = Array.from({ length: 127 }, (_, n) => String.fromCharCode(n + 1));
const vocabulary = [...new Set([...ascii, ...'é😀', ...arg.grammar]), '<end>'];
const end = vocabulary.length - 1;
const tokens = await TokenizerInfo.createTokenizerInfo(vocabulary, 'raw', false, vocabulary.length, [end]);
const compiler = await GrammarCompiler.createGrammarCompiler(tokens, false);
const grammar = await Grammar.fromEBNF(arg.grammar);
const accepted = [], written = [];
for (const text of arg.texts) accepted.push(await Testings.isGrammarAcceptString(grammar, text));
const compiled = await compiler.compileGrammar(grammar);
let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
for (let walk = 0; walk < arg.walks; walk++) {
  const matcher = await GrammarMatcher.createGrammarMatcher(compiled);
  for (let text = ''; text.length < 400; ) {
    const mask = await matcher.getNextTokenBitmask();
    const allowed = [...vocabulary.keys()].filter((id) => (mask[id >> 5] >> (id & 31)) & 1);
    if (!allowed.length) throw new Error(`a dead end after ${text}`);
    const marks = allowed.filter((id) => '"]}\\\\'.includes(vocabulary[id]));
    const pool = marks.length && !random(4) ? marks : allowed;
    const id = pool[random(pool.length)];
    if (id === end) { written.push(text); break; }
    matcher.acceptToken(id);
    text += vocabulary[id];
  }
  matcher.dispose();
}
for (const handle of [compiled, grammar, compiler, tokens]) handle.dispose();
return { accepted, written };
"""


@pytest.fixture(scope="module")
def attempt(new_module_tab, site):
    tab = new_module_tab(site)
    tab.page.add_script_tag(url=site.mount("/xgrammar.js", LIBRARY))

    def run(schema, values, walks=0):
        texts = [json.dumps(value, ensure_ascii=False) for value in values]
        result = tab.run(TRY, {"grammar": schema.grammar, "texts": texts, "walks": walks})
        return result["accepted"], result["written"]

    return run


def test_what_zod_and_pydantic_emit_is_enforced(attempt):
    for emitted, valid, refused in emitted_cases():
        schema = compile_schema(emitted, "a test")
        accepted, written = attempt(schema, valid + refused, walks=4)
        expected = [True] * len(valid) + [False] * len(refused)
        assert accepted == expected, emitted
        assert [not schema.problems(value) for value in valid + refused] == expected, emitted
        assert not any(compile_schema(schema.loosened, "a test").problems(value) for value in valid), emitted
        assert written, emitted
        for text in written:
            json.dumps(json.loads(text), ensure_ascii=False, allow_nan=False).encode()


@st.composite
def examples(draw, depth=2):
    """A schema that a grammar enforces exactly, and a value for it."""
    kind = draw(st.sampled_from(["integer", "number", "string", "enum", *["array", "object", "union"] * bool(depth)]))
    if kind in ("integer", "number"):
        low, value, high = sorted(draw(st.lists(st.integers(-3000, 3000), min_size=3, max_size=3)))
        value += 0.25 if kind == "number" and value < high else 0
        return {"type": kind, "minimum": low, "maximum": high}, value
    if kind in ("string", "enum"):
        text = draw(st.text(max_size=4))
        return {"enum": [text, 1]} if kind == "enum" else {"type": kind, "minLength": len(text), "maxLength": 5}, text
    parts = draw(st.lists(examples(depth - 1), min_size=1, max_size=3))
    schemas, values = map(list, zip(*parts, strict=True))
    if kind == "union":
        return {"anyOf": schemas}, values[-1]
    if kind == "array":
        count = draw(st.integers(0, len(parts)))
        return {"type": kind, "prefixItems": schemas, "items": False, "minItems": count}, values[:count]
    names = draw(st.lists(st.text(max_size=2), min_size=len(parts), max_size=len(parts), unique=True))
    value = {name: item for name, item in zip(names, values, strict=True) if draw(st.booleans())}
    required = [name for name in value if draw(st.booleans())]
    return {"type": kind, "properties": dict(zip(names, schemas, strict=True)), "required": required}, value


@settings(max_examples=80)
@given(examples())
def test_the_grammar_takes_valid_values_and_writes_only_valid_ones(attempt, example):
    schema = compile_schema(example[0], "a test")
    accepted, written = attempt(schema, [example[1]], walks=3)
    assert accepted == [True]
    assert written
    for text in written:
        assert schema.problems(parse_json(text)) == []


@pytest.mark.parametrize(("low", "high"), [(0, 0), (0, 9), (-120, -7), (-1, 100), (19, 211)])
def test_integer_bounds_are_exact(attempt, low, high):
    values = list(range(-130, 230))
    accepted, _ = attempt(compile_schema({"type": "integer", "minimum": low, "maximum": high}, "a test"), values)
    assert accepted == [low <= value <= high for value in values]


def test_a_marker_is_kept_out_of_text_and_nothing_else_is(attempt):
    texts = ["".join(parts) for parts in itertools.product(["", "<", "<c", "<call", "call>", ">", "é "], repeat=3)]
    accepted, _ = attempt(SimpleNamespace(grammar=text_without("<call>")), texts)
    assert accepted == ["<call>" not in text for text in texts]
