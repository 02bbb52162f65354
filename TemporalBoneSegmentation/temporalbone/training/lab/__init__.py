"""Train on a lab's own cases: find them, check and prepare them, and run."""
