"""The named findings. Each is a function of the view, and answers yes, no or cannot tell, with its evidence."""
