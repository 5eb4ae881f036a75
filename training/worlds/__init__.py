"""Whole generated scenes, and labelled RGB-D views of them.

`generate_world` gives the bodies, each with its mesh, parts and pose. `views_of` photographs them.
"""

from training.worlds.generate import generate_world
from training.worlds.views import View, views_of
from training.worlds.world import Body, Kind, World

__all__ = ["Body", "Kind", "View", "World", "generate_world", "views_of"]
