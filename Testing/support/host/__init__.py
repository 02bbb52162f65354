"""Enough of the Slicer application to run the extension: real MRML from slicer-core, and real Qt from PySide6."""
