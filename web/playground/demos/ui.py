import tabside

stat = tabside.expose_component(
    name="Stat",
    description="A named figure.",
    props={"name": str, "value": str},
)
task = tabside.expose_component(
    name="Task",
    description="A to-do item.",
    props={"text": str},
)
card = tabside.expose_component(
    name="Card",
    description="A titled group.",
    props={"title": str},
    children=[stat, task],
    max_children=4,
)
