"""What the whole engine leans on, and that is not particular to ears."""
