"""Segment eight structures of the temporal bone in CT. For research and teaching; not a medical device."""

__version__ = "0.4.2"
