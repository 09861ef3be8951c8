"""What a robot never needs: the simulator, training, the baselines and the benchmarks."""
