"""The `tabside` command. It runs on CPython alone, and needs the `cli` extra."""
