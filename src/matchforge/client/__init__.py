"""`pull`: gives a machine the published build that fits it."""
