"""The workspace and what every feature needs around it: models, jobs, progress, scratch space and outputs."""
