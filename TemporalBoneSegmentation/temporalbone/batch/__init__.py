"""Segment many scans: find the cases, run them on workers, and sum them up."""
