"""Model folders, the models that have a name, and all that is particular to the authors' release."""
