"""From probabilities to labels, checks and files."""
