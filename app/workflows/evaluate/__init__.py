"""Official scores of masks and timelines, for a project's runs or for files."""
