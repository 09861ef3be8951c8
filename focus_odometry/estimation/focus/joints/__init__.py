"""The cascade's first stage: how far the joints bend under load. docs/derivations.md gives the method."""
