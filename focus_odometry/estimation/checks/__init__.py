"""Does the input contradict the settings? `gate.py` decides, from `static.py`'s checks and `search.py`'s hypotheses."""
