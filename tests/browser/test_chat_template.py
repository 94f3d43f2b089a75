"""Chat templates in the shapes that real models have."""

import pytest

from tests.support.tab import ScriptError

PLAIN = "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{{ eos_token }}{% endfor %}[assistant]"
SYSTEM = {"role": "system", "content": "Be brief."}
USER = {"role": "user", "content": "Hi"}


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = new_module_tab()
    tab.run("Object.assign(window, await import(arg))", site.bundle("export * from './worker/shared/template.ts'"))
    return tab


def use(tab, source, expression="template.render(request)", **request):
    script = "const template = new ChatTemplate(arg[0], { bosToken: '<s>', eosToken: '</s>' }), request = arg[1];"
    return tab.run(f"{script} return {expression}", [source, request])


def test_a_message_is_never_read_as_a_template(tab):
    prompt = use(tab, PLAIN, messages=[SYSTEM, {"role": "user", "content": "{{ 1 + 1 }}"}], prefix="Well")
    assert prompt == "<s>[system]Be brief.</s>[user]{{ 1 + 1 }}</s>[assistant]Well"


@pytest.mark.parametrize(
    "source",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}" + PLAIN,
        PLAIN.replace("in messages", "in messages if m.role != 'system'"),
    ],
    ids=["raises", "skips"],
)
def test_instructions_survive_a_template_with_no_system_role(tab, source):
    assert use(tab, source, messages=[SYSTEM, USER]) == "<s>[user]Be brief.\n\nHi</s>[assistant]"


def test_a_template_that_reads_only_parts(tab):
    source = "{% for m in messages %}{% for part in m.content %}{{ part.text or '<image>' }}{% endfor %}{% endfor %}"
    parts = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "?"}]}
    assert use(tab, source, messages=[USER, parts]) == "Hi<image>?"


def test_tools_and_their_history(tab):
    source = (
        "{% for tool in tools or [] %}{{ tool.function.name }};{% endfor %}{% for m in messages %}{{ m.content }}"
        "{% for call in m.tool_calls or [] %}{{ call.id }}{{ call.function | tojson }}{% endfor %}"
        "{{ m.tool_call_id or '' }}|{% endfor %}"
    )
    call = {"role": "assistant", "content": "", "toolCalls": [{"id": "c1", "name": "add", "arguments": {"a": 1}}]}
    result = {"role": "tool", "content": "2", "callId": "c1", "name": "add", "isError": False}
    prompt = use(tab, source, messages=[USER, call, result], tools=[{"name": "add", "parameters": {}}])
    assert prompt == 'add;Hi|c1{"name": "add", "arguments": {"a": 1}}|2c1|'


def test_the_opening_follows_the_reasoning_switch(tab):
    source = PLAIN + "{% if enable_thinking is defined %}<think>{{ '' if enable_thinking else '</think>' }}{% endif %}"
    assert use(tab, source, "template.replyOpening") == {
        "default": "</s>[assistant]",
        "on": "</s>[assistant]<think>",
        "off": "</s>[assistant]<think></think>",
    }


def test_a_prompt_is_cut_where_text_is_yet_to_be_typed(tab):
    messages = [SYSTEM, {"role": "user", "content": ""}]
    assert use(tab, PLAIN, "template.renderAhead(request)", messages=messages) == "<s>[system]Be brief.</s>[user]"


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("{% for %}", "INVALID_MODEL"),
        ("no messages here", "INVALID_MODEL"),
        ("{% if messages | length > 1 %}{{ raise_exception('Must alternate') }}{% endif %}" + PLAIN, "INVALID_MESSAGE"),
    ],
)
def test_refusals_have_codes(tab, source, code):
    with pytest.raises(ScriptError) as caught:
        use(tab, source, messages=[USER, USER])
    assert caught.value.code == code
