"""PWD-3DNet, its settings and inputs, and the window loop."""
