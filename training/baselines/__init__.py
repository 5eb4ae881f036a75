"""The DCC paper's systems, data and tables, for `training.reproduce`."""
