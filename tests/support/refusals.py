"""Input that is past each limit of docs/limits.md: a script that makes `it`, and one that hands it over."""

from tests.support.media_files import encoded, image

SETUP = f"""
window.png = '{encoded(image())}';
window.resolve = async () => ({{ blob: await (await fetch(`data:image/png;base64,${{png}}`)).blob() }});
window.hello = [{{ role: 'user', content: 'Hello' }}];
window.number = {{ type: 'object', properties: {{ n: {{ type: 'integer' }} }} }};
window.model = await testing.scriptedModel(() => '{{"n": 1}}', {{ capabilities: ['count', 'image'] }});
window.nested = (depth, wrap, leaf) => Array.from({{ length: depth }}).reduce(wrap, leaf);
window.named = (length, value) => Object.fromEntries(Array.from({{ length }}, (_, index) => [`n${{index}}`, value]));
"""

_MESSAGES = "model.generate(it).result()"
_OPTIONS = "model.generate(hello, it).result()"
_SCHEMA = "model.generate(hello, { structuredOutput: { schema: it } }).result()"
_RESULT = """model.generate(hello, {
    tools: { f: { inputSchema: number, execute: () => it } }, toolChoice: 'required' }).result()"""

REFUSALS = {
    "messages": ("Array(20_001).fill(hello[0])", _MESSAGES),
    "a million messages": ("Array(1e6).fill(hello[0])", _MESSAGES),
    "text in a history": ("[{ role: 'user', content: 'é'.repeat(8_000_001) }]", _MESSAGES),
    "text spread over a history": ("Array(20_000).fill({ role: 'user', content: 'x'.repeat(401) })", _MESSAGES),
    "characters of a result": ("'x'.repeat(4_000_001)", _RESULT),
    "items of a result": ("Array(50_001).fill({ n: 1 })", _RESULT),
    "levels of a result": ("nested(129, (inner) => [inner], 0)", _RESULT),
    "a result that contains itself": ("((list) => list.push(list) && list)([])", _RESULT),
    "tools": ("{ tools: named(513, { inputSchema: number }) }", _OPTIONS),
    "stop strings": ("{ stopStrings: Array(257).fill('x') }", _OPTIONS),
    "characters of a stop string": ("{ stopStrings: ['x'.repeat(1025)] }", _OPTIONS),
    "levels of a schema": ("nested(200, (items) => ({ type: 'array', items }), true)", _SCHEMA),
    "size of a schema": ("{ type: 'object', properties: named(50_000, { type: 'integer' }) }", _SCHEMA),
}
