"""The options that each --preset fills in, by model."""

from typing import Any

# Chosen on the items before the last, in a shop's log and two logs of film ratings.
_ITEMS = {
    "size": 64,
    "negative": 11,
    "ns_exponent": 1.0,
    "min_count": 1,
    "sample": 0.0,
    "alpha": 0.025,
    "epochs": 5,  # or more, for a short log
    "center": False,
}
ITEM_EVENTS, ITEM_EPOCHS = 10**7, (5, 40)  # it trains on about so many events, in at least and at most so many epochs

# `fast` and `best` were chosen on BATS, MEN's development part and SemEval's training relations.
PRESETS: dict[tuple[str, str], dict[str, Any]] = {
    ("fast", "cbow"): {"size": 96, "epochs": 3, "vectors": "sum"},
    ("fast", "skipgram"): {"size": 96, "epochs": 3, "alpha": 0.05},
    ("best", "cbow"): {
        "size": 240,
        "window": 10,
        "negative": 11,
        "epochs": 9,
        "alpha": 0.1,
        "sample": 1e-4,
        "vectors": "balanced",
        "positions": True,
        "balance": 0.7,
        "spelling": 1.5,
    },
    ("best", "skipgram"): {"size": 256, "window": 8, "epochs": 8, "sample": 1e-4, "alpha": 0.05},
    ("items", "skipgram"): _ITEMS,
    ("items", "cbow"): _ITEMS,
}
