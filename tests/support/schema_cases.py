"""Schemas as Zod and Pydantic emit them: (schema, valid values, values that a grammar must refuse)."""

import datetime
import decimal
import enum
import ipaddress
import json
import subprocess
import uuid
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter


class Colour(enum.Enum):
    RED = "red"
    GREEN = "grün"


class Part(BaseModel):
    """A part of a machine."""

    colour: Colour = Field(Colour.RED, description="Its paint")
    parent: "Part | None" = None


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(gt=0, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]


PYDANTIC = [
    (Part, [{}, {"parent": {"colour": "grün", "parent": None}}], [{"colour": "blue"}]),
    (Annotated[Cat | Dog, Field(discriminator="kind")], [{"kind": "cat", "lives": 1}], [{"kind": "fox"}]),
    (tuple[int, str], [[-(2**63), ""]], [[1]]),
    (dict[Colour, Any], [{"grün": [1]}], [{"blue": 1}]),
    (Annotated[list[bool], Field(min_length=2, max_length=3)], [[True] * 2, [False] * 3], [[True], [True] * 4]),
    (datetime.datetime, ["2024-01-31T10:00:00", "2024-01-31T10:00:00.5+01:00"], ["2024-04-31T10:00:00Z"]),
    (datetime.timedelta, ["PT1.5S"], ["P"]),
    (decimal.Decimal, ["1.50", 2], [None]),
    (uuid.UUID, [str(uuid.UUID(int=5))], ["5"]),
    (ipaddress.IPv4Address, ["10.0.0.255"], ["10.0.0.256"]),
]


def emitted_cases():
    zod = subprocess.check_output(["node", Path(__file__).with_name("zod-schemas.mjs")])
    return json.loads(zod) + [(TypeAdapter(hint).json_schema(), valid, refused) for hint, valid, refused in PYDANTIC]
