"""Samplers, loss and the training loop. Inference never imports this."""
