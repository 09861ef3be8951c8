"""Does the input contradict the settings?

`gate.py` asks before the estimator, about what shows at rest: units, conventions, rates and stuck drivers.
`monitor.py` asks after it, about what only steps show: wiring, axes, scales and clocks, as `hypotheses.py` lists them.
"""
