"""One solid for the drilling lab, made from an ear and its scan."""
