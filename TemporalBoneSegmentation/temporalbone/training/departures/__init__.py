"""Train the departure network, on random lesions in healthy ears."""
