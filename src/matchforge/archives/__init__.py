"""Reads, unpacks and writes zip, tar and deb archives."""
