"""An ear: its scan, pose and labels, and what follows from them. Nothing here judges it."""
