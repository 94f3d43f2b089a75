"""Seeded workflows. Every value is random, so a right answer can only have come from the right place."""

import random
import string
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """A tool, the one call of it that is right, and what that call returns."""

    name: str
    description: str
    arguments: Json
    result: Json

    @property
    def tool(self) -> Json:
        return {"name": self.name, "description": self.description, "inputSchema": _strings(*self.arguments)}


@dataclass(frozen=True)
class Scenario:
    request: str
    answer: Json
    steps: list[Step] = field(default_factory=list)
    schema: Json | None = None
    components: list[Json] | None = None
    """`children` lists the components that may be nested."""


STATUS = {"name": "Status", "description": "Shows one value.", "props": {"value": {"type": "string"}}}
PANEL = {
    "name": "Panel",
    "description": "A titled box around other components.",
    "props": {"title": {"type": "string"}},
    "children": [STATUS],
}

# In each list, the second half was written after the method had been developed on the first.
# What is looked up, what comes back, and what that in turn unlocks.
_SUBJECTS = (
    ("record", "token", "receipt"),
    ("customer", "voucher", "serial"),
    ("locker", "badge", "passcode"),
    ("booking", "ticket", "barcode"),
    ("device", "license", "checksum"),
    ("parcel", "waybill", "signature"),
    ("patient", "referral", "appointment"),
    ("invoice", "coupon", "confirmation"),
    ("vehicle", "permit", "sticker"),
    ("member", "invite", "password"),
)
_LOOKUP = (
    "Look up {thing} {id} and {give} its {first}.",
    "What is the {first} of {thing} {id}? Please {give} it.",
    "I need the {first} for {thing} {id}. Find it and {give} it.",
    "Use {tool} with the id {id}, then {give} the {first}.",
    "For {thing} {id}, {give} the {first}.",
    "Could you check {thing} {id} for me and {give} the {first} on file?",
    "{id} is a {thing} of ours. Which {first} does it have? Just {give} that.",
    "Hi! I lost the {first} that goes with {thing} {id}, can you {give} it?",
    "Fetch the {first} attached to the {thing} with id {id} and {give} it.",
    "{thing} id: {id}. Please {give} the matching {first}.",
)
_DEPENDENT = (
    "Look up {thing} {id}, use its {first} to get the {second}, and {give} the {second}.",
    "Find the {first} of {thing} {id}. Then redeem it and {give} the {second}.",
    "What is the {second} for {thing} {id}? You need its {first} first. Please {give} the {second}.",
    "Call {tool} with the id {id}, pass the {first} to {next_tool}, then {give} the {second}.",
    "For {thing} {id}, {give} the {second} that belongs to its {first}.",
    "Start from {thing} {id}: get its {first}, swap that for a {second}, and {give} what you get.",
    "Can you {give} the {second} for {thing} {id}? It comes from exchanging the {first}.",
    "Two steps. One: fetch the {first} of {thing} {id}. Two: trade it in. Then {give} the {second}.",
    "My {thing} is {id}. Turn its {first} into a {second} and {give} the {second}.",
    "Once you have the {first} for {thing} {id}, redeem it, and {give} the resulting {second}.",
)
_PLAIN = (
    'Show a status with the value "{value}".',
    "Display {value} as a status.",
    "Render one Status whose value is {value}.",
    'I want a single status that reads "{value}".',
    "The code is {value}. Put it in a status.",
    "Status: {value}",
    "Can you make a status that says {value}?",
    "Please add a status line for {value}, nothing else.",
    "I'd like to see '{value}' in a status.",
    "Draw a status. Its value should be {value}.",
)
_NESTING = (
    ' Put the status inside a panel titled "{title}".',
    ' Use one Panel with the title "{title}" that holds one Status.',
    ' Wrap the status in a panel called "{title}".',
    " The status goes in a panel whose title is {title}.",
    ' Place it in a panel with the heading "{title}".',
    ' I want it within a "{title}" panel.',
    " Surround it with a panel, and title that {title}.",
    " Nest the status under a panel named '{title}'.",
)
_TITLES = ("Summary", "Latest Result", "Account Details", "Front Desk", "Overview", "Night Shift", "Audit")


def _strings(*names: str) -> Json:
    properties = {name: {"type": "string"} for name in names}
    return {"type": "object", "properties": properties, "required": list(names), "additionalProperties": False}


def _token(rng: random.Random) -> str:
    def draw(alphabet: str, length: int) -> str:
        return "".join(rng.choices(alphabet, k=length))

    return rng.choice(
        (
            f"{draw(string.ascii_uppercase, 2)}-{draw(string.digits, 4)}",
            draw("0123456789abcdef", 8),
            draw(string.ascii_letters + string.digits, 10),
            f"{draw(string.ascii_lowercase, 3)}_{draw(string.ascii_lowercase + string.digits, 6)}",
        )
    )


def _chain(rng: random.Random, length: int, verbs: tuple[str, ...]) -> tuple[str, list[Step], str, str]:
    """The request, its steps, and the name and value of what the last step returns."""
    thing, first, second = rng.choice(_SUBJECTS)
    key, middle, last = _token(rng), _token(rng), _token(rng)
    steps = [
        Step(f"lookup_{thing}", f"Look up a {thing} by its id. Returns its {first}.", {"id": key}, {first: middle}),
        Step(f"redeem_{first}", f"Exchange a {first} for its {second}.", {first: middle}, {second: last}),
    ]
    words = {"thing": thing, "first": first, "second": second, "tool": steps[0].name, "next_tool": steps[1].name}
    request = rng.choice(_LOOKUP if length == 1 else _DEPENDENT).format(id=key, give=rng.choice(verbs), **words)
    [(name, value)] = steps[length - 1].result.items()
    return request, steps[:length], name, value


def _status(value: str) -> Json:
    return {"Status": {"props": {"value": value}}}


def _to_schema(length: int) -> Callable[[random.Random], Scenario]:
    def make(rng: random.Random) -> Scenario:
        request, steps, name, value = _chain(rng, length, ("return", "report", "give me"))
        key = rng.choice((name, name, "answer", "value"))
        return Scenario(request, {key: value}, steps, schema=_strings(key))

    return make


def _to_status(length: int) -> Callable[[random.Random], Scenario]:
    def make(rng: random.Random) -> Scenario:
        request, steps, _, value = _chain(rng, length, ("show", "display"))
        request += rng.choice(("", " Use a status.", " Render exactly one Status."))
        return Scenario(request, {"ui": [_status(value)]}, steps, components=[STATUS])

    return make


def _no_tools(rng: random.Random) -> Scenario:
    value = _token(rng)
    kit = rng.choice(([STATUS], [STATUS, PANEL], [PANEL, STATUS]))
    return Scenario(rng.choice(_PLAIN).format(value=value), {"ui": [_status(value)]}, components=kit)


def _nested(rng: random.Random) -> Scenario:
    request, steps, _, value = _chain(rng, 1, ("show", "display"))
    title = rng.choice(_TITLES) + rng.choice(("", f" {rng.randrange(10, 100)}"))
    request += " Use a status." + rng.choice(_NESTING).format(title=title)
    tree = {"Panel": {"props": {"title": title}, "children": [_status(value)]}}
    return Scenario(request, {"ui": [tree]}, steps, components=rng.choice(([PANEL], [STATUS, PANEL], [PANEL, STATUS])))


_PEOPLE = ("Marta Okafor", "Ivan Petrov", "Lucy Tanaka", "Omar Haddad", "Greta Lindqvist", "Daniel Reyes")
# A kind of person, what links them to the second tool and its values, that tool's subject, and its two findings.
_WORDED = (
    ("customer", "city", ("Lisbon", "San Diego", "Osaka"), "weather", "temperature", "sky", ("cloudy", "light rain")),
    ("student", "course", ("Linear Algebra", "Poetry"), "timetable", "room", "day", ("Monday", "Thursday")),
    ("employee", "team", ("Customer Care", "Payroll"), "office", "floor", "building", ("North Tower", "Annex")),
    ("guest", "hotel", ("Grand Plaza", "Seaview Inn"), "rates", "price", "meal", ("breakfast", "half board")),
)
_WORDED_REQUESTS = (
    "Find the {link} of {who} {name}, then get the {topic} for it. Give the {number} and the {word}.",
    "Which {link} does our {who} {name} have? Check its {topic} and tell me the {number} and {word}.",
    "I need the {number} and the {word} from the {topic} of the {link} of {who} {name}.",
)


def _worded(as_ui: bool) -> Callable[[random.Random], Scenario]:
    """Its values are names, words and numbers, which no grammar can offer whole: the model writes each of them."""

    def make(rng: random.Random) -> Scenario:
        who, link, links, topic, number, word, words = rng.choice(_WORDED)
        name, middle = rng.choice(_PEOPLE), rng.choice(links)
        found = {number: rng.randrange(3, 40), word: rng.choice(words)}
        steps = [
            Step(f"find_{who}", f"Find a {who} by name. Returns their {link}.", {"name": name}, {link: middle}),
            Step(f"get_{topic}", f"Get the {topic} for a {link}.", {link: middle}, found),
        ]
        request = rng.choice(_WORDED_REQUESTS).format(
            who=who, link=link, topic=topic, name=name, number=number, word=word
        )
        fields = {number: {"type": "integer"}, word: {"type": "string"}}
        if as_ui:
            card = {"name": "Card", "description": f"Shows the {topic}.", "props": fields}
            return Scenario(request, {"ui": [{"Card": {"props": found}}]}, steps, components=[card])
        return Scenario(request, found, steps, schema=_strings(*found) | {"properties": fields})

    return make


WORKFLOWS = {
    "lookup": _to_schema(1),
    "dependent": _to_schema(2),
    "ui-lookup": _to_status(1),
    "ui-dependent": _to_status(2),
    "ui-no-tools": _no_tools,
    "ui-nested": _nested,
    "worded": _worded(as_ui=False),
    "ui-worded": _worded(as_ui=True),
}


def scenario(workflow: str, seed: int, run: int) -> Scenario:
    return WORKFLOWS[workflow](random.Random(f"{workflow}/{seed}/{run}"))
