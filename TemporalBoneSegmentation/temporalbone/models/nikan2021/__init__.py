"""The network and atlases that the paper's authors released: import, download, and their container's steps."""
