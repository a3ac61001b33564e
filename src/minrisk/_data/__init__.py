"""Where rows come from. Nothing here knows of losses or solvers."""
