"""From the networks to labels, by one path for every structure."""
