"""What only the built package can show: WebAssembly's small stack, and llama.cpp's reading of a grammar."""

import json

import pytest
from jsonschema import validate

from tests.support.tiny_model import write_tiny_gguf


def test_the_deepest_values_and_hostile_patterns_leave_the_worker_alive(tab):
    outcomes = tab.run("""
        const nest = (depth, core) => '['.repeat(depth) + core + ']'.repeat(depth);
        const recursive = {anyOf: [{type: 'array', items: {$ref: '#'}}, {type: 'null'}]};
        const deep = JSON.parse('{"items":'.repeat(110) + '{"type":"null"}' + '}'.repeat(110));
        const outcomes = [];
        for (const [schema, text] of [
          [deep, nest(110, 'null')],
          [recursive, nest(110, 'null')],
          [recursive, nest(110, '1')],
          [recursive, nest(1000, 'null')],
          [{pattern: '^(a+)+$'}, JSON.stringify('a'.repeat(200) + '!')],
          [recursive, 'null'],
        ]) {
          const model = await testing.scriptedModel([{text}]);
          const generation = model.generate([{role: 'user', content: 'Go'}], {structuredOutput: {schema}});
          outcomes.push(await generation.result().then(it => JSON.stringify(it.output) === text, error => error.code));
          await model.unload();
        }
        return outcomes;
    """)
    assert outcomes == [True, True, "INVALID_OUTPUT", "INVALID_OUTPUT", "INVALID_OUTPUT", True]


@pytest.mark.parametrize("name", ["plain", "smollm2"])
def test_a_model_with_random_weights_writes_valid_values(tab, site, tmp_path, name):
    """The second name takes the guided route, which has a notation of its own."""
    url = site.write(f"{name}.gguf", write_tiny_gguf(tmp_path).read_bytes())
    row = {
        "properties": {"on": {"type": "boolean"}, "tag": {"type": "string", "maxLength": 3}},
        "required": ["on", "tag"],
    }
    fields = {
        "größe": {"type": "integer", "minimum": -5, "maximum": 120},
        'a"b': {"type": "array", "items": {"enum": ["x", None, 1.5]}, "maxItems": 3},
        "code": {"type": "string", "pattern": r"^[a-cé]{2}\d$"},
        "rows": {"type": "array", "items": {"type": "object", **row}, "minItems": 1, "maxItems": 2},
        "note": {"type": ["string", "null"], "maxLength": 5},
    }
    schema = {
        "type": "object",
        "properties": fields,
        "required": ["größe", "code", "rows"],
        "additionalProperties": False,
    }
    texts = tab.run(
        """
        const model = await tabside.loadLanguageModel(arg.url), texts = [];
        for (let seed = 1; seed <= 6; seed++) {
          const options = {seed, temperature: 1.5, structuredOutput: {schema: JSON.parse(arg.schema)}};
          texts.push((await model.generate([{role: 'user', content: 'Go'}], options).result()).text);
        }
        await model.unload();
        return texts;
        """,
        {"url": url, "schema": json.dumps(schema)},
    )
    assert len(set(texts)) > 1
    for text in texts:
        validate(json.loads(text), schema)
