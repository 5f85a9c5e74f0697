"""Builds a target: resolves a request, plans it, runs the plan with an executor and packages the result."""
