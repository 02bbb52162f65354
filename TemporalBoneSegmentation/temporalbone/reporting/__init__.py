"""The report's content, its page and its pictures."""
