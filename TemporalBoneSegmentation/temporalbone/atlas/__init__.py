"""The atlas, and how an ear is found and registered to it."""
