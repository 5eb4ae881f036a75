"""The `dcc` command. Commands import the core only once they run, so that `--help` is quick."""
