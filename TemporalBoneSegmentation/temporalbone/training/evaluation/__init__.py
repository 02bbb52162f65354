"""Score results against the truth, and compare sets of them."""
