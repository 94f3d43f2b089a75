"""Fuzzes the compiler. With atheris installed: PYTHONPATH=py python fuzz/schema_compiler.py -max_total_time=60"""

import sys

import atheris

with atheris.instrument_imports(include=["tabside"]):
    from tabside._errors import TabsideError
    from tabside._schema import automaton, compile_schema, loosen, matcher, signature, validate  # noqa: F401

TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"]
VALUES = [None, True, 0, 1, 2, -1, 0.5, -0.5, 1e40, 200, "", "a", "é", [], ["a"], [1, "b"], {}, {"a": 1}, {"b": {}}]
REFERENCES = ["#", "#/$defs/a", "#/properties/a", "#/items", "#/anyOf/0", "#/required"]
PATTERN = [*'ab."é^$|()[]*+?-\\', "(?=", "(?<!", "{2,3}", "{0}", "[^", r"\d", r"\1", r"\b", r"\p{L}", "(?i)"]
PLAIN = ["enum", "const", "required", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]
PLAIN += ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "uniqueItems", "$id"]
ONE = ["items", "additionalProperties", "propertyNames", "not", "if", "then", "contains", "unevaluatedProperties"]
LISTS = ["anyOf", "oneOf", "allOf", "prefixItems", "items"]
MAPS = ["properties", "patternProperties", "$defs", "dependencies"]


def draw(source, depth):
    pick, count = source.PickValueInList, source.ConsumeIntInRange
    makers = [
        lambda: ("type", pick(TYPES)),
        lambda: (pick(PLAIN), pick(VALUES)),
        lambda: ("$ref", pick(REFERENCES)),
        lambda: ("pattern", "".join(pick(PATTERN) for _ in range(count(0, 8)))),
        lambda: (pick(ONE), draw(source, depth - 1)),
        lambda: (pick(LISTS), [draw(source, depth - 1) for _ in range(count(1, 3))]),
        lambda: (pick(MAPS), {name: draw(source, depth - 1) for name in "ab"[: count(0, 2)]}),
    ]
    return dict(pick(makers if depth else makers[:4])() for _ in range(count(0, 4)))


def check(data):
    try:
        schema = compile_schema(draw(atheris.FuzzedDataProvider(data), 3), "the fuzzer")
    except TabsideError:
        return
    assert schema.signature and schema.grammar.startswith("root ::= ")
    compile_schema(schema.loosened, "the loosened schema")
    for value in VALUES:
        assert all(map(str, schema.problems(value)))


atheris.Setup(sys.argv, check)
atheris.Fuzz()
