"""Compatibility rules for versions of CUDA, compilers, drivers and libraries, and their evaluation."""
