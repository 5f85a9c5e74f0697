"""The client of a store: `pull` downloads or installs the published build that fits a machine."""
