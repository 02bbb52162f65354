"""Rules of anatomy. Each mends what the networks saw of one structure, and says what it had to infer."""
