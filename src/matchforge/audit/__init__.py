"""Reads what binaries need and contain, and checks that against what their build claims."""
