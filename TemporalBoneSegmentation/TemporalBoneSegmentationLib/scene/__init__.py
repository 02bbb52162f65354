"""The nodes that stand for ears and scans in the scene, and how the views show them."""
