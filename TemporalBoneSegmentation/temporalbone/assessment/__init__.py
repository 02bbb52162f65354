"""What is said of an ear: its findings, its measurements and the statuses of its structures, one table each."""
