"""Grids, volumes, resampling and masks. Nothing here knows about ears."""
