"""The stores that hold releases, their catalogue, publishing, and the choice of a release for a machine."""
