"""The walker behind forced text on wllama, checked against regular expressions."""

import itertools
import random
import re

import pytest

WORDS = ["".join(letters) for size in range(5) for letters in itertools.product('a"é', repeat=size)]
ATOMS = [(r'"a"', "a"), (r'"\""', '"'), (r'"a\u00e9"', "aé"), ('[^"!]', '[^"]'), (r"[\x22-a]", '["-a]'), ('""', "")]


@pytest.fixture(scope="module")
def module_tab(new_module_tab, site):
    tab = new_module_tab()
    tab.run("Object.assign(window, await import(arg))", site.bundle("export * from './worker/wllama/position.ts'"))
    return tab


def expression(choices, depth):
    """The same language as GBNF and as a regular expression."""
    if not depth:
        return choices.choice(ATOMS)
    (left, left_re), (right, right_re) = expression(choices, depth - 1), expression(choices, depth - 1)
    times = choices.choice(["", "", "*", "+", "?", "{2}", "{1,}", "{0,2}"])
    joint = choices.choice(["", "|"])
    return f"({left} {joint} {right}){times}", f"(?:{left_re}{joint}{right_re}){times}"


def test_the_rest_of_a_grammar_allows_exactly_the_rest_of_each_text(tab):
    choices = random.Random(0)
    cases = [expression(choices, 3) for _ in range(60)]
    script = """return arg[0].map((gbnf) => arg[1].filter((word) => {
      const middle = Position.start(`root ::= ${gbnf} "!"`).after(word.slice(0, 2));
      const rest = middle?.rest().replaceAll('tabside-root', 'earlier');
      return rest && Position.start(rest).after(word.slice(2) + '!')?.forced().complete;
    }))"""
    accepted = tab.run(script, [[gbnf for gbnf, _ in cases], WORDS])
    assert accepted == [[word for word in WORDS if re.fullmatch(pattern, word)] for _, pattern in cases]


def test_forced_text_stops_at_a_choice_and_at_a_whole_word(tab):
    script = """const start = Position.start(arg);
    return [start.forced(), start.after('say: alp').after('s').forced(), start.after('x') ?? null]"""
    forced = tab.run(script, 'root ::= "say: " ("alpha" | "alps") "."')
    assert forced == [{"text": "say:", "complete": False}, {"text": ".", "complete": True}, None]
