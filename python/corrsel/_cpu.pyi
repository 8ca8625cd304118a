runs_v3: bool
