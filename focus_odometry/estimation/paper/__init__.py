"""The paper's method, and the baselines that share its filter."""
