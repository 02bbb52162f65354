"""The operations that can be planned. Each is a folder here, and a row of `table.py`."""
