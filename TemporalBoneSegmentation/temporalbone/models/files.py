"""The two files of a model folder."""

SPEC_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
