"""Samplers, loss, metrics and the training loop. Inference never imports this."""
