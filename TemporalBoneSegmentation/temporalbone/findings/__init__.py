"""What is said about a labelled ear: statuses, measurements and named findings. Each is one function of a view."""
