"""A cochlear implant: how far each array would reach, a keyhole path to the round window, and an electrode in place."""
