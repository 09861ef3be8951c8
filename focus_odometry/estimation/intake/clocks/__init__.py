"""One model of each stream's clock, which puts both on one steady time."""
