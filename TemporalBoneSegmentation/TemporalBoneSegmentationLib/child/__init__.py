"""The child process that does all long work, and the tasks that it is given."""
