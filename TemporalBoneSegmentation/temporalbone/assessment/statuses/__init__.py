"""Reasons to doubt a structure. Each check is a function of the structure and the ear, and yields its reasons."""
