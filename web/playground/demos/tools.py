from typing import Literal

import tabside

Fruit = Literal["apples", "pears", "plums"]
stock = {"apples": 120, "pears": 37, "plums": 8}


@tabside.define_tool
def check_stock(fruit: Fruit):
    """Look up the stock of a fruit."""
    return {"fruit": fruit, "in_stock": stock[fruit]}


@tabside.define_tool
def place_order(fruit: Fruit, quantity: int):
    """Order a quantity of a fruit."""
    if not 1 <= quantity <= stock[fruit]:
        raise ValueError(f"Order 1 to {stock[fruit]}.")
    stock[fruit] -= quantity
    return f"Ordered {quantity} {fruit}."


def approve(call):
    return input(f"Run {call['name']}? [y/n] ") == "y"
