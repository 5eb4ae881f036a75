"""Points, poses, planes, boxes and voxels. Nothing here knows of cameras or classes."""
