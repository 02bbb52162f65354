"""The pre-operative checklist: eleven findings, each with a number, a threshold and a place."""
