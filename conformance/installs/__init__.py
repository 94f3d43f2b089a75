"""Installs of the committed project, each into an empty folder and each ending with the tiny model's answer."""
