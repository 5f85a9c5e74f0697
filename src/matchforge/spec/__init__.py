"""The YAML and JSON file formats, as frozen, typed models."""
