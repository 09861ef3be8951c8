"""From samples as drivers send them to frames that an estimator can trust.

Each stream is mended on its own, so that the result does not depend on how the two interleave:

    values and units -> (joints: zero states) -> stamps -> (joints: parts) -> repeats -> timeline -> spikes

`Clocks` puts both on one steady time, the framer joins them, and the gate holds each frame until the checks have
no objection.
"""
