"""Everything that imports Slicer or Qt. The engine, `temporalbone`, imports neither and runs in a child process."""
