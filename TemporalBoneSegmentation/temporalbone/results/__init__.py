"""A result folder: writing it, opening it again, and bringing an earlier release's up to date."""
