"""The Python packages that the child process needs: which they are, where they lie, and installing them."""
