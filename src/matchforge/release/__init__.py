"""Runs pipelines of builds, locally or in CI, and checks that a build is reproducible."""
