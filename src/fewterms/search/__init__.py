"""Our own search: features, variation, refinement, the archive and the choice."""
