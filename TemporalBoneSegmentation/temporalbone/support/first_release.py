"""What the first release took for granted, and so never wrote into the models, results and runs that it stored."""

ATLAS_SHA256 = "cfbd09624dde21b6b5abaaecd312b4d48df85afbd441f97ed68b78bed12c7423"
WEIGHTS_SHA256 = "6c58feb0eb4ade518a86775764a706004c52f7c65453535da128956f941b681e"
CONFIDENCE_LIMITS = {
    "sigmoid sinus": 0.80,
    "facial nerve": 0.74,
    "inner ear": 0.80,
    "malleus": 0.78,
    "incus": 0.78,
    "stapes": 0.66,
    "internal carotid artery": 0.82,
    "internal auditory canal": 0.80,
    "external auditory canal": 0.80,
}
UNSURE_REASON = "the network is unsure of it"
