"""Executors run the commands of a plan: on this machine, in a container or under Wine."""
