"""Wrong, huge and hostile input through the page's API."""

import re

import pytest

from tabside import _limits
from tests.support.refusals import REFUSALS, SETUP


@pytest.fixture(scope="module")
def module_tab(new_module_tab):
    tab = new_module_tab()
    tab.run(SETUP)
    return tab


MUTATE = """
const WRONG = [null, true, -1, 1.5, '', 'x', [], [null], [[]], {}, { x: 1 }, () => {}, 1n, Symbol()];
function* variants(value) {
  for (const wrong of WRONG) yield [wrong, ` = ${typeof wrong === 'bigint' ? '1n' : JSON.stringify(wrong)}`];
  if (typeof value !== 'object' || value === null) return;
  for (const key of Object.keys(value)) {
    for (const [inner, path] of [[undefined, ' absent'], ...variants(value[key])]) {
      yield [Object.assign(Array.isArray(value) ? [...value] : { ...value }, { [key]: inner }), `.${key}${path}`];
    }
  }
}
const uncoded = [];
let refused = 0;
for (const [variant, path] of variants(VALID)) {
  try {
    await (USE)(variant);
  } catch (error) {
    refused++;
    const coded = error instanceof tabside.TabsideError && error.code !== 'INTERNAL_ERROR';
    if (!coded) uncoded.push(`${path}: ${error.message}`);
  }
}
await (USE)(VALID);
return [uncoded, refused];
"""
GENERATE = "(options) => model.generate(hello, options).result()"
CHAT = """async (options) => {
  const chat = tabside.createChat(options);
  await chat.send('Hi');
  await chat.dispose();
  if (chat.state.error) throw chat.state.error;
}"""
PHOTO = "{ type: 'image', source: { type: 'data', value: png, mimeType: 'image/png' } }"
SHAPES = {
    "options": ("{ seed: 1, stopStrings: ['z'], maxRounds: 2, stopWhen: () => false, signal: undefined }", GENERATE),
    "tools": (
        "{ tools: { f: { description: 'F', inputSchema: number, execute() {} } }, toolChoice: { name: 'f' } }",
        GENERATE,
    ),
    "output": ("{ structuredOutput: { schema: number, maxCorrectionAttempts: 1 } }", GENERATE),
    "components": (
        """{ components: [{ name: 'A', description: 'A', props: { n: { type: 'integer' } }, maxChildren: 1,
            children: [{ name: 'B', children: 'text' }] }] }""",
        "(options) => model.countInputTokens(hello, options)",
    ),
    "media": (
        f"""[[{{ role: 'user', content: [{PHOTO}] }}],
            {{ media: {{ resolve, images: {{ maxImages: 1 }}, audio: {{}}, inputLanguages: ['en'] }} }}]""",
        "(given) => model.countInputTokens(given?.[0], given?.[1])",
    ),
    "messages": (
        """[{ role: 'user', content: [{ type: 'text', text: 'a' }], id: 'u', metadata: {} },
            { role: 'assistant', content: [{ type: 'toolCall', id: 'c', name: 'f', arguments: {} }] },
            { role: 'tool', callId: 'c', status: 'failed', error: { message: 'm' } }]""",
        "(messages) => model.generate(messages, { toolPhase: () => ({ type: 'finalize' }) }).result()",
    ),
    "script": (
        "[[{ text: ['a'], toolCalls: [{ name: 'f', id: 'c' }] }, 'b'], { capabilities: ['tools'], sampling: [] }]",
        "async (given) => (await testing.scriptedModel(given?.[0], given?.[1])).generate(hello).result()",
    ),
    "load": (
        "['/none/', { engine: 'transformers', dtype: 'q4', contextSize: 8, onProgress() {}, signal: undefined }]",
        """(given) => tabside.loadLanguageModel(given?.[0] === '/none/' ? '/none/' : [given?.[0]], given?.[1])
            .catch((error) => { if (error.code !== 'DOWNLOAD_FAILED') throw error; })""",
    ),
    "chat": (
        "{ system: 'S', tools: { f: { execute() {}, needsApproval: false } }, saved: { version: 1, messages: [] } }",
        f"(options) => ({CHAT})({{ model, ...options }})",
    ),
    "transport": (
        """[{ seed: 1, stopStrings: ['z'] }, { input: { threadId: 't', runId: 'r', context: [],
            messages: [{ id: 'm', role: 'user', content: 'Hi' }], tools: [{ name: 'f', parameters: number }] } }]""",
        "async (given) => Array.fromAsync((await model.transport(given?.[0]).send(given?.[1])).events)",
    ),
    "engine": (
        "{ ...tabside.smollm2_360m, weightsBaseUrl: '/hub', onLoadProgress() {} }",
        "async (options) => tabside.createEngine(options).dispose()",
    ),
    "configure": ("{ hubUrl: '/hub', startTimeoutMs: 99999 }", "tabside.configure"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_wrong_type_at_any_level_gives_a_coded_error(tab, shape):
    valid, use = SHAPES[shape]
    if shape == "load":  # what passes its checks must not start an engine
        valid = valid.replace("signal: undefined", "signal: AbortSignal.abort()")
        use = use.replace("DOWNLOAD_FAILED", "ABORTED")
    uncoded, refused = tab.run(MUTATE.replace("VALID", f"({valid})").replace("USE", use))
    assert uncoded == []
    assert refused > 15


@pytest.mark.parametrize("name", REFUSALS)
def test_input_past_a_limit_is_refused(tab, name):
    make, use = REFUSALS[name]
    code = tab.run(f"const it = {make}; return ({use}).then(() => null, (error) => error.code)")
    assert code == "LIMIT_EXCEEDED"


def test_the_page_refuses_at_the_limits_that_python_has(tab):
    names = ["messages", "text in a history", "characters of a result", "items of a result"]
    script = "const it = {}; return ({}).catch((error) => error.details.limit)"
    limits = [tab.run(script.format(*REFUSALS[name])) for name in names]
    assert limits == [_limits.MESSAGES, _limits.HISTORY_CHARACTERS, _limits.VALUE_CHARACTERS, _limits.VALUE_ITEMS]


def test_a_pattern_that_backtracks_badly_is_answered(tab):
    message = tab.run("""
        const model = await testing.scriptedModel([JSON.stringify(`${'a'.repeat(200)}!`)]);
        const structuredOutput = { schema: { type: 'string', pattern: '^(a+)+$' } };
        return model.generate(hello, { structuredOutput }).result().catch((error) => error.code)""")
    assert message == "INVALID_OUTPUT"


def test_a_schema_that_is_only_a_cycle_of_references_is_refused(tab):
    code = tab.run("""
        const schema = { $ref: '#/$defs/a', $defs: { a: { $ref: '#/$defs/b' }, b: { $ref: '#/$defs/a' } } };
        return model.generate(hello, { structuredOutput: { schema } }).result().catch((error) => error.code)""")
    assert code == "INVALID_SCHEMA"


def test_a_proto_key_is_a_key_wherever_it_comes_from(tab):
    kept, polluted = tab.run("""
        const text = '{"__proto__":{"polluted":1},"constructor":{"prototype":{"polluted":1}}}';
        const script = [{ toolCalls: [{ name: '__proto__', arguments: text }] }, 'Plan.', text];
        const model = await testing.scriptedModel(script), seen = [];
        const tools = { ['__proto__']: { inputSchema: { type: 'object' }, execute: (given) => given } };
        const options = { tools, structuredOutput: { schema: { type: 'object' } }, onPartial: (it) => seen.push(it) };
        const result = await model.generate([{ ...hello[0], metadata: JSON.parse(text) }], options).result();
        const values = [result.toolCalls[0].arguments, result.newMessages[1].output, seen.at(-1), result.output];
        return [values.map((value) => JSON.stringify(value) === text), 'polluted' in {}]""")
    assert (kept, polluted) == ([True] * 4, False)


@pytest.mark.parametrize("inner", ["'['.repeat(200_000)", "'1e999'"])
def test_a_saved_chat_that_python_cannot_hold_is_refused_and_the_worker_lives(tab, inner):
    seen = tab.run(
        f"""
        const call = `{{"id": "c", "name": "f", "status": "skipped", "arguments": ${{{inner}}}}}`;
        const saved = `{{"version": 1, "messages": [{{"id": "a", "role": "assistant", "createdAt": "",
            "status": "complete", "text": "", "reasoning": "", "toolCalls": [${{call}}]}}]}}`;
        const chat = tabside.createChat({{ model }});
        await chat.restore(saved);
        return [chat.state.error?.code, (await model.generate(hello).result()).stopReason]""",
        timeout=20,
    )
    assert seen == ["INVALID_SAVED_CHAT", "complete"]


def test_an_integer_that_javascript_would_round_reaches_no_handler(tab):
    seen = tab.run("""
        const call = (n) => ({ toolCalls: [{ name: 'f', arguments: `{"n": ${n}, "none": [null]}` }] });
        const model = await testing.scriptedModel([call(2n ** 53n + 1n), call(2n ** 53n), 'Done.']), seen = [];
        const f = { inputSchema: number, execute: (given) => seen.push(JSON.stringify(given)) };
        const { newMessages } = await model.generate(hello, { tools: { f } }).result();
        return [newMessages[1].status, ...seen]""")
    assert seen == ["invalidArguments", '{"n":9007199254740992,"none":[null]}']


def test_lookaheads_and_long_limits_break_no_grammar(tab, tiny_url):
    seen = tab.run(
        r"""
        const model = await tabside.loadLanguageModel(arg, { numThreads: 1 });
        const properties = {
          code: { type: 'string', pattern: '^\\d{3}$' },
          word: { type: 'string', pattern: '^(?!-)[a-z]{2}$' },
          text: { type: 'string', minLength: 2500, maxLength: 100000 },
          list: { type: 'array', items: { type: 'boolean' }, maxItems: 5000 },
        };
        const schema = { type: 'object', properties, required: Object.keys(properties) };
        const result = await model.generate(hello, { structuredOutput: { schema }, maxTokensPerRound: 70 }).result();
        await model.unload();
        return result""",
        tiny_url,
    )
    assert seen["stopReason"] == "maxTokens"
    assert re.match(r'\{"code": "\d{3}", "word": "', seen["text"])
