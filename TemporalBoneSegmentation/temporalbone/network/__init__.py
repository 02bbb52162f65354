"""Model folders, PWD-3DNet and the window loop."""
