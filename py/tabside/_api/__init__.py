"""The Python edge: users' own forms in, the core's records out. `tabside` exports what is public."""
