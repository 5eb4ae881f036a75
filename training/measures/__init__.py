"""The measurements behind `training.evaluate`, one kind of data a module."""
