"""The numbers that plan an operation. Each is taken in the atlas frame, and reported in patient space."""
