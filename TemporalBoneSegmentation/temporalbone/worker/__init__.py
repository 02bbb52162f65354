"""What Slicer's child process does. Slicer itself imports `requests` and `serving`, which need no package."""
