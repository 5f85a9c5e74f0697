"""Detects this machine: its OS, CPU, GPUs, driver and Python."""
