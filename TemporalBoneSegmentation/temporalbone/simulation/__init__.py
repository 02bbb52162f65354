"""CT simulated from real anatomy. Inference never imports this."""
