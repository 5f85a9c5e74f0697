"""Runs Windows programs on Linux."""
