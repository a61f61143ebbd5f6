"""Several people on one project: accounts, assignments, and notices to each other."""
