"""Installs a locked toolchain, and builds its environment variables."""
