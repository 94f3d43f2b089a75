import tabside

stat = tabside.expose_component(
    name="Stat",
    description="One fact.",
    props={"label": str, "value": str},
)
card = tabside.expose_component(
    name="Card",
    description="A titled group of facts.",
    props={"title": str},
    children=[stat],
    max_children=4,
)
