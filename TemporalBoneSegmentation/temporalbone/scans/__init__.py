"""Read a scan with its true geometry, and put its values on one scale."""
