"""Lengths and distances, each with its definition, its normal range and its error."""
