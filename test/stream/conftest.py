from test.stream.rig import play

__all__ = ["play"]
