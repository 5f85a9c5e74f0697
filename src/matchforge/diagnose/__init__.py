"""`doctor` and `explain`: why a machine, an import or a build fails."""
