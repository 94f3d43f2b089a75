"""Runs one scenario on one engine, through one API, and reports on it."""
