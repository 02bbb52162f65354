"""Write an ear for printers, simulators and archives: one file a format."""
