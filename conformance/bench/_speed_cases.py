"""Seeded, model-labelled cases for the speed suite. Each text is written from its answer."""

NAMES = ("Marta Okafor", "Ivan Petrov", "Lucy Tanaka", "Omar Haddad", "Greta Lindqvist", "Daniel Reyes", "Priya Nair")
CITIES = ("Lisbon", "Denver", "Osaka", "Nairobi", "Hamburg", "Toronto", "Melbourne", "Krakow")
JOBS = ("nurse", "architect", "teacher", "electrician", "translator", "pharmacist", "journalist")
GOODS = ("notebooks", "candles", "batteries", "towels", "light bulbs", "coffee mugs", "envelopes", "paint brushes")
STREETS = ("Maple Street", "Harbour Road", "Station Lane", "King Avenue", "Orchard Way")
TOPICS = ("a lighthouse keeper", "a lost robot", "a mountain village", "an old map", "a travelling circus", "a bakery")
STRING, INTEGER = {"type": "string"}, {"type": "integer"}


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def flat(rng):
    answer = {"name": rng.choice(NAMES), "age": rng.randrange(21, 70), "city": rng.choice(CITIES)}
    answer["occupation"] = rng.choice(JOBS)
    texts = (
        "{name} is a {age}-year-old {occupation} who lives in {city}.",
        "Our new member, {name} ({age}), works as a {occupation} in {city}.",
        "I'm {name}, a {occupation} from {city}. I turned {age} last week.",
        "In {city} we met {name}, aged {age}, the local {occupation}.",
    )
    return record(name=STRING, age=INTEGER, city=STRING, occupation=STRING), rng.choice(texts).format(**answer), answer


def nested(rng):
    customer = {"name": rng.choice(NAMES), "phone": f"555-{rng.randrange(1000, 10000)}"}
    address = {"street": f"{rng.randrange(2, 99)} {rng.choice(STREETS)}", "city": rng.choice(CITIES)}
    shipping = rng.choice(("standard", "express", "overnight"))
    texts = (
        "Please send the parcel to {name} at {street}, {city}, by {shipping} shipping. Phone: {phone}.",
        "{name} (phone {phone}) chose {shipping} delivery. The address is {street} in {city}.",
        "Use {shipping} shipping to {street}, {city}. The customer is {name}, reachable on {phone}.",
    )
    schema = record(
        customer=record(name=STRING, phone=STRING),
        address=record(street=STRING, city=STRING),
        shipping={"type": "string", "enum": ["standard", "express", "overnight"]},
    )
    text = rng.choice(texts).format(**customer, **address, shipping=shipping)
    return schema, text, {"customer": customer, "address": address, "shipping": shipping}


def listed(rng):
    items = [{"product": name, "quantity": rng.randrange(2, 40)} for name in rng.sample(GOODS, rng.choice((2, 3, 4)))]
    *most, last = (f"{item['quantity']} {item['product']}" for item in items)
    texts = ("We need {} for the office.", "Please order {} before Friday.", "The box held {}.")
    schema = record(items={"type": "array", "items": record(product=STRING, quantity=INTEGER)})
    return schema, rng.choice(texts).format(f"{', '.join(most)} and {last}"), {"items": items}


EXTRACTIONS = {"flat": flat, "nested": nested, "list": listed}

# A name, a description, a request, and for each parameter a description and the values to draw from.
_TOOLS = (
    (
        "get_forecast",
        "Get the weather forecast for a city.",
        "What will the weather be like in {city} over the next {days} days?",
        {"city": ("The city's name.", CITIES), "days": ("How many days ahead.", range(2, 10))},
    ),
    (
        "book_table",
        "Reserve a table at a restaurant.",
        "Reserve a table for {guests} people under the name {name}.",
        {"name": ("Who the booking is for.", NAMES), "guests": ("The number of people.", range(2, 12))},
    ),
    (
        "find_flights",
        "Search for flights between two cities.",
        "I want to fly from {origin} to {destination}. What is there?",
        {"origin": ("Where the trip starts.", CITIES[:4]), "destination": ("Where the trip ends.", CITIES[4:])},
    ),
    (
        "add_to_cart",
        "Put a product in the shopping cart.",
        "Add {quantity} {product} to my cart, please.",
        {"product": ("What to buy.", GOODS), "quantity": ("How many to buy.", range(2, 30))},
    ),
    (
        "set_timer",
        "Start a countdown timer.",
        "Let me know when {minutes} minutes have passed.",
        {"minutes": ("The length in minutes.", range(3, 90))},
    ),
    (
        "search_jobs",
        "List open positions for a profession in a city.",
        "Are there any {profession} vacancies in {city}?",
        {"profession": ("The kind of work.", JOBS), "city": ("Where to look.", CITIES)},
    ),
)


def tool_call(rng, count):
    """In the form that the tools suite reads."""
    offered = rng.sample(_TOOLS, count)
    name, _, request, parameters = rng.choice(offered)
    values = {key: rng.choice(pool) for key, (_, pool) in parameters.items()}

    def declare(name, description, _, parameters):
        fields = {
            key: (INTEGER if isinstance(pool, range) else STRING) | {"description": words}
            for key, (words, pool) in parameters.items()
        }
        return {"name": name, "description": description, "inputSchema": record(**fields)}

    return {
        "messages": [user(request.format(**values))],
        "tools": [declare(*tool) for tool in offered],
        "expect": {"name": name, "arguments": {key: [value] for key, value in values.items()}},
    }


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def system(rng, content="You are a helpful assistant."):
    """Its leading number keeps any cache from matching more than the template's first few tokens."""
    return {"role": "system", "content": f"#{rng.randrange(10_000, 100_000)} {content}"}


def chat(rng):
    """Six questions, and their answers."""
    turns = []
    for city, name in zip(rng.sample(CITIES, 6), rng.sample(NAMES, 6), strict=True):
        days = rng.randrange(2, 9)
        question = f"My friend {name} has {days} days in {city}. What should they do there?"
        answer = (
            f"With {days} days in {city}, I would start with a walk through the old town, spend an afternoon in the "
            "main museum, and keep one evening free for the food market."
        )
        turns += [user(question), assistant(answer)]
    return turns


def handbook(rng):
    """About 500 tokens of SmolLM2's."""
    rules = (
        f"Orders of {rng.choice(GOODS)} for {rng.choice(CITIES)} leave the warehouse within {rng.randrange(2, 9)} "
        f"days, and {rng.choice(NAMES)} answers any question about them."
        for _ in range(19)
    )
    return "You answer questions for a shop, from these rules. " + " ".join(rules)
