"""From samples as drivers send them to frames that an estimator can trust.

Each stream is mended on its own, so that the result does not depend on how the two interleave:

    values and units -> zero stamps -> (joints: zero states, parts) -> timeline -> spacing -> spikes

The Framer then joins them, and the gate holds each frame until the checks have no objection.
"""
